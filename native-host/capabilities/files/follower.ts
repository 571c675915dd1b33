// Tells whoever keeps a picture of a workspace which names to look at again. Where it cannot be sure, it says so.
import { lstatSync } from 'node:fs';
import { basename } from 'node:path';
import { attempt } from '../../base/attempt.ts';
import type { FolderWatch } from '../../platform/folder-events.ts';
import { platform } from '../../platform/index.ts';

const maxNames = 2000;
const none: ReadonlySet<string> = new Set();

/** A watch is on an inode. Only the unbroken watch on the folder above shows that the path still leads to it. */
interface Followed {
  watch?: FolderWatch | undefined;
  outer: Followed | undefined;
  inner: Set<string>;
  names: Set<string> | undefined;
  /** Something in it or below it has changed, or is not watched. */
  isStirred: boolean;
}

function stir(followed: Followed | undefined): void {
  for (let at = followed; at; at = at.outer) at.isStirred = true;
}

export class Follower {
  readonly #root: string;
  readonly #onChange: ((path: string) => void) | undefined;
  readonly #folders = new Map<string, Followed>();
  #rootIdentity: string | undefined;

  constructor(root: string, onChange?: (path: string) => void) {
    this.#root = root;
    this.#onChange = onChange;
  }

  /**
   * `look` learns of all that changed before this call. From the root down, it must pass over each folder that
   * `isQuiet`, or else call `changesIn` before it reads that folder. One pass at a time.
   */
  async pass<T>(look: () => Promise<T>): Promise<T> {
    await platform.folderEvents.settle();
    const stats = attempt(() => lstatSync(this.#root));
    const identity = stats && `${stats.dev} ${stats.ino} ${stats.birthtimeMs} ${stats.mode}`;
    if (identity !== this.#rootIdentity) this.#drop(this.#root);
    this.#rootIdentity = identity;
    try {
      return await look();
    } catch (error) {
      // What it was told may not have been acted on.
      this.#drop(this.#root);
      throw error;
    }
  }

  /** Whether it is certain that nothing in the folder or below it has changed since the last pass. */
  isQuiet(folder: string): boolean {
    const known = this.#folders.get(folder);
    return known?.watch?.isLive === true && !known.isStirred;
  }

  /** The names that have changed in a folder since the last pass. Undefined if any may have: it must be read. */
  changesIn(folder: string): ReadonlySet<string> | undefined {
    const known = this.#folders.get(folder);
    if (known?.watch?.isLive) {
      const { names = none } = known;
      known.names = undefined;
      known.isStirred = false;
      return names.size < maxNames ? names : undefined;
    }
    this.#drop(folder);
    const isRoot = folder === this.#root;
    const outer = isRoot ? undefined : this.#folders.get(folder.slice(0, folder.lastIndexOf('/')));
    if (!isRoot && !outer) return undefined;
    const followed: Followed = { outer, inner: new Set(), names: undefined, isStirred: false };
    followed.watch = platform.folderEvents.watch(folder, (name) => {
      followed.names ??= new Set();
      if (followed.names.size < maxNames) followed.names.add(name);
      stir(followed);
      this.#drop(`${folder}/${name}`);
      // What happens to a folder itself is told under its own name.
      if (isRoot && name === basename(folder)) this.#drop(folder);
      this.#onChange?.(`${folder}/${name}`);
    });
    if (followed.watch) {
      this.#folders.set(folder, followed);
      outer?.inner.add(folder);
    } else stir(outer);
    return undefined;
  }

  #drop(folder: string): void {
    const followed = this.#folders.get(folder);
    if (!followed) return;
    for (const inner of followed.inner) this.#drop(inner);
    followed.watch?.end();
    followed.outer?.inner.delete(folder);
    this.#folders.delete(folder);
  }
}
