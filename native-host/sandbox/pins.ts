// Mounts a workspace, with its secrets hidden and what other programs run made read-only.
import { closeSync, constants, fstatSync, openSync, readlinkSync, type Stats } from 'node:fs';
import { Failure } from '../../protocol/errors.ts';
import type { Workspace } from '../policy/paths.ts';
import { foldersAbove } from '../workspace/resolve.ts';
import { trackedIn } from './git.ts';
import { isPlainNpmrc } from './npm.ts';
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
const firstPinDescriptor = 40;
const maxStandInBytes = 1_000_000;
const standInNote = '# Hidden by Chaperone. If the command needs this file, set secrets.';

function protectionOf({ path, role, secret }: Found, { workspace, git, secrets }: View): Protection | undefined {
  if ((secret && !secrets && !isPlainNpmrc(path)) || role === 'closed') return 'hidden';
  if (!role || !workspace.write) return undefined;
  return role === 'git' && git ? 'fixed' : 'readOnly';
}

function plan(found: Map<string, Found>, view: View): [string, Protection][] {
  const { root, write } = view.workspace;
  const wanted = new Map<string, Protection>();
  for (const item of found.values()) {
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

/** Bash that opens a descriptor on `size` bytes: as much of the note as fits, then spaces. */
const standIn = (descriptor: number, size: number): string =>
  size === 0
    ? `exec ${descriptor}</dev/null`
    : `printf -v text %-${size - 1}.${size - 1}s '${standInNote}'; exec ${descriptor}<<<"$text"`;

/** Mounts go by descriptor, since another command could swap a path for a symlink while this one starts. */
export class Pins {
  /** Arguments for bubblewrap. */
  readonly mounts: string[] = [];
  /** Bash that opens the descriptors which `mounts` name. */
  readonly openings: string[] = [];
  /** The inode under each mount that protects. */
  readonly inodes = new Map<string, number>();
  /** Each hidden path, with its name in its repository. */
  readonly hidden = new Map<string, string>();
  /** The names of the hidden files that git tracks. */
  readonly standIns: string[] = [];
  readonly #open: number[] = [];
  readonly #tracked = new Map<string, (name: string) => boolean>();

  constructor(found: Map<string, Found>, view: View) {
    const { root } = view.workspace;
    const repositoryOf = (path: string): string =>
      [...foldersAbove(path, root)].find((folder) => found.has(`${folder}/.git`)) ?? root;
    try {
      for (const [path, protection] of plan(found, view)) {
        const { descriptor, stats } = this.#hold(path);
        if (protection !== 'fixed') this.inodes.set(path, stats.ino);
        if (protection === 'hidden') this.#hide(path, stats, repositoryOf(path));
        else if (!stats.isFile() && !stats.isDirectory()) this.#block(path);
        else {
          const option = protection === 'fixed' ? '--bind-fd' : '--ro-bind-fd';
          this.#mount([option], path, (own) => `exec ${own}</proc/${process.pid}/fd/${descriptor}`);
        }
      }
    } catch (error) {
      this.close();
      if (error instanceof Failure) throw error;
      throw new Failure('changed', 'The workspace changed while the command was starting. Try again.');
    }
  }

  close(): void {
    for (const descriptor of this.#open.splice(0)) closeSync(descriptor);
  }

  #hold(path: string): { descriptor: number; stats: Stats } {
    const descriptor = openSync(path, pathOnly | constants.O_NOFOLLOW);
    this.#open.push(descriptor);
    const stats = fstatSync(descriptor);
    if (stats.isSymbolicLink() || readlinkSync(`/proc/self/fd/${descriptor}`) !== path) throw new Error('moved');
    return { descriptor, stats };
  }

  #mount(options: string[], path: string, opening: (descriptor: number) => string): void {
    const descriptor = firstPinDescriptor + this.openings.length;
    this.openings.push(opening(descriptor));
    this.mounts.push(...options, `${descriptor}`, path);
  }

  /** Opening it fails. An empty file could be taken for the real one. */
  #block(path: string): void {
    this.mounts.push('--ro-bind', '/dev/null', path);
  }

  #hide(path: string, stats: Stats, repository: string): void {
    const name = path.slice(repository.length + 1);
    this.hidden.set(path, name);
    const isTracked = this.#tracked.get(repository) ?? trackedIn(repository);
    this.#tracked.set(repository, isTracked);
    if (stats.isDirectory()) this.mounts.push('--tmpfs', path, '--remount-ro', path);
    else if (stats.isFile() && stats.size <= maxStandInBytes && isTracked(name)) {
      // `git diff` and `git add` stop at a tracked file that they cannot open, and take another size for a change.
      this.standIns.push(name);
      const mode = `0${(stats.mode & 0o777).toString(8)}`;
      this.#mount(['--perms', mode, '--ro-bind-data'], path, (own) => standIn(own, stats.size));
    } else this.#block(path);
  }
}
