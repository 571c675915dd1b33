// Which mounts of a running sandbox still hold. The kernel takes one off when its file is replaced from outside.
import { lstatSync, type Stats } from 'node:fs';
import { attempt } from '../../../base/attempt.ts';
import { foldersAbove } from '../../../platform/paths.ts';
import type { Writes } from '../../../platform/sandbox.ts';
import { isSecretPath } from '../../../policy/paths.ts';
import type { View } from './protection.ts';
import type { RecentActivity } from './recent-activity.ts';
import type { Found } from './scan.ts';

/** From an editor's making its new file to the check that finds it. */
const maxSaveMs = 2000;

/** A change of mode leaves it as it is. */
const contentOf = (stats: Stats): string => `${stats.ino} ${stats.mtimeMs} ${stats.size}`;

export class Coverage {
  readonly #inodes: Map<string, number>;
  readonly #view: View;
  readonly #recent: RecentActivity;
  /** Also those whose file has gone since. */
  readonly #everPinned: Set<string>;
  /** These got their mount after the sandbox had run beside them, so it may have them open. */
  readonly #late = new Set<string>();
  /** The secret files that it may have written itself, and so goes on seeing. */
  readonly #own = new Map<string, Stats>();

  constructor(inodes: Map<string, number>, view: View, recent: RecentActivity) {
    this.#inodes = inodes;
    this.#view = view;
    this.#recent = recent;
    this.#everPinned = new Set(inodes.keys());
  }

  /** Whether a mount keeps the sandbox from this path, and always has. */
  holds(path: string): boolean {
    return [path, ...foldersAbove(path, '/')].some((place) => this.#inodes.has(place) && !this.#late.has(place));
  }

  /**
   * Whether this change to a file that had a mount is plainly a save from outside. Every save wakes a dev server, so
   * here it is not enough that the sandbox has run: it must have been busy or written, or the file be an old one.
   */
  isSave({ path, role, stats }: Found): boolean {
    const wasPinned = [path, ...foldersAbove(path, '/')].some((place) => this.#everPinned.has(place));
    if (!wasPinned || role !== 'autoRun' || !stats?.isFile()) return false;
    if (this.#recent.wasBusy || this.#recent.hasWritten('toAnyFile')) return false;
    return this.#inodes.get(path) === stats.ino || Date.now() - stats.birthtimeMs < maxSaveMs;
  }

  /** Whether what has just happened at this path may have shown the sandbox a file that is another's. */
  isUncovered(path: string): boolean {
    const wasPinned = this.#everPinned.has(path);
    if (!wasPinned && (this.#view.secrets || !isSecretPath(path))) return false;
    const stats = attempt(() => lstatSync(path));
    if (wasPinned) return this.#inodes.get(path) !== stats?.ino;
    return stats?.isFile() === true && !this.#recent.hasWritten(this.#countFor(path, stats));
  }

  mayOwn(path: string): boolean {
    return this.#own.has(path);
  }

  forgetReplaced(found: Map<string, Found>): void {
    const { workspace, outer, readOnly, hidden } = this.#view;
    const own = [workspace.root, outer?.common, ...readOnly, ...hidden];
    for (const [path, inode] of this.#inodes) {
      const isWatched = found.has(path) || !(own.includes(path) || /\/worktrees\/[^/]+$/.test(path));
      if (isWatched && found.get(path)?.stats?.ino !== inode) this.#inodes.delete(path);
    }
  }

  /** What may need a mount now: what lost one, and what somebody else has added. */
  due(found: Map<string, Found>, changed: Changes): Set<string> {
    const isAnothers = ({ path, secret, stats }: Found): boolean => {
      if (!this.#recent.hasRun || changed.permitted.has(path)) return true;
      // A watcher wakes when a secret file appears, but writes none.
      if (!secret || !stats?.isFile() || stats.size === 0) return false;
      if (this.#recent.hasWritten(this.#countFor(path, stats))) this.#own.set(path, stats);
      const own = this.#own.get(path);
      return !own || contentOf(own) !== contentOf(stats);
    };
    const isDue = (item: Found): boolean =>
      !this.#inodes.has(item.path) &&
      (this.#everPinned.has(item.path) || (changed.all.has(item.path) && isAnothers(item)));
    return new Set([...found.values()].filter(isDue).map(({ path }) => path));
  }

  /** Of the paths that were due, `wanted` stay so until they have their mount. */
  settle(due: Set<string>, wanted: string[]): void {
    for (const path of due) this.#everPinned.delete(path);
    for (const path of wanted) {
      this.#everPinned.add(path);
      this.#own.delete(path);
    }
  }

  covered(path: string, isLate: boolean): void {
    if (isLate) this.#late.add(path);
    else this.#late.delete(path);
  }

  #countFor(path: string, stats: Stats): keyof Writes {
    return this.#own.get(path)?.ino === stats.ino ? 'toAnyFile' : 'toNewFiles';
  }
}

/** The protected and secret paths that changed since the last look, and which of them with the owner's leave. */
export interface Changes {
  all: Set<string>;
  permitted: Set<string>;
}
