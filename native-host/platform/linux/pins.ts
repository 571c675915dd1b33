// Mounts a workspace, with its secrets hidden and what other programs run made read-only.

import {
  chmodSync,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename } from 'node:path';
import { Failure } from '../../../protocol/errors.ts';
import { attempt } from '../../base/attempt.ts';
import { type Covering, insideJob, type Protected } from '../sandbox.ts';

/** Linux's O_PATH: names a file without opening it, so neither its mode nor a FIFO gets in the way. */
const pathOnly = 0o10000000;
/** The descriptors below this are the launcher's own. */
const firstPinDescriptor = 40;
/** Watchers drop a change that comes while they act on the one before. */
const remindAfterMs = 500;
const maxStandInBytes = 1_000_000;
const standInNote = '# Hidden by Chaperone. If the command needs this file, set secrets.';

/** Bash that opens a descriptor on `size` bytes: as much of the note as fits, then spaces. */
const standIn = (descriptor: number, size: number): string =>
  size === 0
    ? `exec ${descriptor}</dev/null`
    : `printf -v text %-${size - 1}.${size - 1}s '${standInNote}'; exec ${descriptor}<<<"$text"`;

/** A descriptor of what is at `path` itself, with no symlink on the way. */
export function openReal(path: string): number {
  const descriptor = openSync(path, pathOnly | constants.O_NOFOLLOW);
  if (!fstatSync(descriptor).isSymbolicLink() && readlinkSync(`/proc/self/fd/${descriptor}`) === path)
    return descriptor;
  closeSync(descriptor);
  throw new Error('moved');
}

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
  /** The descriptor under each mount that was added later. */
  readonly #covered = new Map<string, number>();

  constructor(paths: Protected[]) {
    try {
      for (const { path, protection, inGit } of paths) {
        const { descriptor, stats } = this.#hold(path);
        if (protection !== 'fixed') this.inodes.set(path, stats.ino);
        if (protection === 'hidden') this.#hide(path, stats, inGit);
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
    this.#covered.clear();
    for (const descriptor of this.#open.splice(0)) closeSync(descriptor);
  }

  /** A mount raises no event. Setting the mode that the real file has does, and changes nothing else. */
  remindWatchers(path: string): void {
    setTimeout(() => {
      const descriptor = this.#covered.get(path);
      if (descriptor !== undefined) attempt(() => chmodSync(`/proc/self/fd/${descriptor}`, fstatSync(descriptor).mode));
    }, remindAfterMs).unref();
  }

  async cover(item: Protected, covering: Covering): Promise<boolean> {
    const { path } = item;
    const inodeAt = (place: string): number | undefined => lstatSync(place, { throwIfNoEntry: false })?.ino;
    // Until its mounts are complete, the process is not in a sandbox yet.
    if (inodeAt(`/proc/${covering.pid}/root${insideJob.given}`) !== inodeAt(`${covering.folder}/given`)) return false;
    const held = attempt(() => this.#hold(path));
    if (!held) return false;
    // An editor may be in the middle of a save, and a command that renamed a folder on the way leads the mount astray.
    const isThere = (): boolean => readlinkSync(`/proc/self/fd/${held.descriptor}`) === path;
    try {
      await this.#mountOver(item, held.stats, covering);
    } catch (error) {
      if (isThere()) throw error;
    }
    if (!isThere()) return false;
    this.inodes.set(path, held.stats.ino);
    this.#covered.set(path, held.descriptor);
    return true;
  }

  /** The sandbox's `given` folder is read-only, and so is whatever is mounted from it. */
  async #mountOver(item: Protected, stats: Stats, { pid, machine, folder, linkTo }: Covering): Promise<void> {
    const { path, protection, inGit } = item;
    const name = `cover-${this.#open.length}`;
    const [made, seen, root] = [`${folder}/given/${name}`, `${insideJob.given}/${name}`, `/proc/${pid}/root`];
    if (linkTo) {
      // Git renames a new file over its config, which a mount forbids. Through a symlink it does that to the target.
      symlinkSync(linkTo, made);
      const link = openSync(`${root}${seen}`, pathOnly | constants.O_NOFOLLOW);
      await machine.mount(pid, ['--bind', 'self/fd/0', path], link).finally(() => closeSync(link));
    } else if (protection === 'hidden') {
      const size = this.#noteHidden(path, stats, inGit);
      if (stats.isDirectory()) mkdirSync(made);
      else
        writeFileSync(made, size ? `${standInNote.padEnd(size - 1).slice(0, size - 1)}\n` : '', {
          mode: stats.mode & 0o777,
        });
      await machine.mount(pid, ['--bind', inGit?.isFiltered ? '/dev/null' : seen, path]);
    } else await machine.mount(pid, ['--bind', '-o', 'ro,nosuid,nodev', path, path]);
  }

  #hold(path: string): { descriptor: number; stats: Stats } {
    const descriptor = openReal(path);
    this.#open.push(descriptor);
    return { descriptor, stats: fstatSync(descriptor) };
  }

  #mount(options: string[], path: string, opening: (descriptor: number) => string): void {
    const descriptor = firstPinDescriptor + this.openings.length;
    this.openings.push(opening(descriptor));
    this.mounts.push(...options, `${descriptor}`, path);
  }

  /** Opening it fails. */
  #block(path: string): void {
    this.mounts.push('--ro-bind', '/dev/null', path);
  }

  /** Returns the size of its stand-in. Git takes another size of a tracked file for a change. */
  #noteHidden(path: string, stats: Stats, inGit: Protected['inGit']): number {
    this.hidden.set(path, inGit?.name ?? basename(path));
    if (!inGit?.isTracked || stats.size > maxStandInBytes) return standInNote.length + 1;
    this.standIns.push(inGit.name);
    return stats.size;
  }

  #hide(path: string, stats: Stats, inGit: Protected['inGit']): void {
    const size = this.#noteHidden(path, stats, inGit);
    if (stats.isDirectory()) this.mounts.push('--tmpfs', path, '--remount-ro', path);
    // The repository's own filter, such as git-crypt, would come before the sandbox's and commit a stand-in.
    else if (inGit?.isFiltered || (inGit?.isTracked && size !== stats.size)) this.#block(path);
    else {
      const mode = `0${(stats.mode & 0o777).toString(8)}`;
      this.#mount(['--perms', mode, '--ro-bind-data'], path, (own) => standIn(own, size));
    }
  }
}
