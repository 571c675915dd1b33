// Mounts a workspace, with its secrets hidden and what other programs run made read-only.
import { closeSync, constants, fstatSync, openSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../../protocol/errors.ts';
import { isWithin, type Workspace } from '../policy/paths.ts';
import type { Found } from './scan.ts';

/** `fixed` can be written to, but not renamed, so that what is protected below it keeps its name. */
type Protection = 'fixed' | 'readOnly' | 'hidden';

export interface View {
  workspace: Workspace;
  git: boolean;
  secrets: boolean;
  /** Folders in the workspace that are not its to change, or to see. */
  readOnly: string[];
  hidden: string[];
}

const maxPins = 1000;
/** Linux's O_PATH: names a file without opening it, so neither its mode nor a FIFO gets in the way. */
const pathOnly = 0o10000000;
/** The descriptors below this are the launcher's own. */
export const firstPinDescriptor = 40;

export function* foldersAbove(path: string, root: string): Generator<string> {
  for (let folder = dirname(path); isWithin(root, folder) && folder !== root; folder = dirname(folder)) yield folder;
}

function protectionOf({ role, secret }: Found, { workspace, git, secrets }: View): Protection | undefined {
  if ((secret && !secrets) || role === 'closed') return 'hidden';
  if (!role || !workspace.write) return undefined;
  return role === 'git' && git ? 'fixed' : 'readOnly';
}

function plan(found: Iterable<Found>, view: View): [string, Protection][] {
  const { root, write } = view.workspace;
  const wanted = new Map<string, Protection>();
  for (const item of found) {
    const { path, stats } = item;
    const protection = stats && !stats.isSymbolicLink() && protectionOf(item, view);
    // A .git that is a file points at the repository, and so is never written.
    if (protection) wanted.set(path, protection === 'fixed' && !stats.isDirectory() ? 'readOnly' : protection);
  }
  for (const path of view.readOnly) if (wanted.get(path) !== 'hidden') wanted.set(path, 'readOnly');
  for (const path of view.hidden) wanted.set(path, 'hidden');

  const pins = new Map<string, Protection>([[root, write ? 'fixed' : 'readOnly']]);
  for (const [path, protection] of [...wanted].sort(([a], [b]) => a.length - b.length)) {
    const above = [...foldersAbove(path, root)];
    const inherited = [root, ...above].map((folder) => pins.get(folder));
    if (inherited.includes('hidden') || (inherited.includes('readOnly') && protection !== 'hidden')) continue;
    if (!inherited.includes('readOnly')) for (const folder of above.reverse()) pins.set(folder, 'fixed');
    pins.set(path, protection);
  }
  if (pins.size > maxPins) {
    throw new Failure('limit', `Over ${maxPins} places in this workspace need protecting, so no command runs in it.`);
  }
  return [...pins];
}

/** Mounts go by descriptor, since another command could swap a path for a symlink while this one starts. */
export class Pins {
  /** Arguments for bubblewrap. */
  readonly mounts: string[] = [];
  /** The host's descriptors, which the launcher numbers from `firstPinDescriptor`. */
  readonly descriptors: number[] = [];
  /** The inode under each mount that protects. */
  readonly inodes = new Map<string, number>();
  readonly hidden: string[] = [];
  readonly #open: number[] = [];

  constructor(found: Iterable<Found>, view: View) {
    try {
      for (const [path, protection] of plan(found, view)) this.#pin(path, protection);
    } catch (error) {
      this.close();
      if (error instanceof Failure) throw error;
      throw new Failure('changed', 'The workspace changed while the command was starting. Try again.');
    }
  }

  close(): void {
    for (const descriptor of this.#open.splice(0)) closeSync(descriptor);
  }

  #pin(path: string, protection: Protection): void {
    const descriptor = openSync(path, pathOnly | constants.O_NOFOLLOW);
    this.#open.push(descriptor);
    const stats = fstatSync(descriptor);
    if (stats.isSymbolicLink() || readlinkSync(`/proc/self/fd/${descriptor}`) !== path) throw new Error('moved');
    if (protection !== 'fixed') this.inodes.set(path, stats.ino);
    if (protection === 'hidden') this.hidden.push(path);

    if (protection === 'hidden' && stats.isDirectory()) this.mounts.push('--tmpfs', path, '--remount-ro', path);
    else if (protection === 'hidden' || !(stats.isFile() || stats.isDirectory())) {
      // Opening it fails. An empty file could be committed in place of the real one.
      this.mounts.push('--ro-bind', '/dev/null', path);
    } else {
      const number = firstPinDescriptor + this.descriptors.push(descriptor) - 1;
      this.mounts.push(protection === 'fixed' ? '--bind-fd' : '--ro-bind-fd', `${number}`, path);
    }
  }
}
