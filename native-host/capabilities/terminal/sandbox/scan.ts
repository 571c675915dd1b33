// Finds what needs protecting in a workspace. It follows changes, and reads a folder where it cannot.
import { type Dirent, lstatSync, readdirSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { breathe, isTurnOver } from '../../../base/pace.ts';
import { realPath } from '../../../platform/paths.ts';
import { gitControls, holdsAutoRun, isAutoRunPath, isSecretPath, isWithin } from '../../../policy/paths.ts';
import { Follower } from '../../files/follower.ts';

/**
 * `git` is a `.git`, and `gitControl` is what in a repository can make git run a program. `closed` is a folder that
 * cannot be looked into, and so could hold anything.
 */
export type Role = 'autoRun' | 'git' | 'gitControl' | 'closed';

interface Marked {
  path: string;
  role?: Role | undefined;
  secret: boolean;
}

export interface Found extends Marked {
  /** Undefined for a folder whose name cannot be spelled. */
  stats: Stats | undefined;
  /** A folder that is protected though not by its name, and whose entries were found with it. */
  isListed?: boolean;
}

interface Listing {
  /** Undefined if the folder changed so lately that another change could bear the same time. */
  stamp: string | undefined;
  /** Git can take any folder with a HEAD for a repository, whatever its name. */
  hasHead: boolean;
  marked: Map<string, Marked>;
  folders: Set<string>;
}

/** A folder with all that is under it. */
interface Branch {
  listing?: Listing;
  inner?: Map<string, Branch>;
  marked: Marked[];
}

type Entry = Pick<Dirent, 'isDirectory' | 'isSymbolicLink'>;

/** Installed packages ship their authors' editor settings and test keys, and are most of a project's folders. */
const packageFolders = /\/(?:node_modules|site-packages|\.pnpm-store)$/;
const gitData = ['objects', 'refs', 'logs', 'lfs', 'rr-cache'];
/** Half of what the kernel takes, so that a folder is never too deep for its entries to be named. */
const maxPathBytes = 2000;

export const stampOf = (stats: Stats | undefined): string =>
  stats?.isDirectory() ? `${stats.ino}` : `${stats?.ino} ${stats?.ctimeMs} ${stats?.size}`;

function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export class Scanner {
  readonly #root: string;
  readonly #follower: Follower;
  #top: Branch | undefined;

  constructor(root: string, onChange?: (path: string) => void) {
    this.#root = root;
    this.#follower = new Follower(root, onChange);
  }

  /** Parents come before what they hold. Throws if the workspace itself cannot be read. One scan at a time. */
  async scan(): Promise<Map<string, Found>> {
    this.#top = await this.#follower.pass(() => this.#visit(this.#root, this.#top));
    const found = new Map<string, Found>();
    const note = (marked: Marked, stats: Stats | undefined): void => {
      const other = found.get(marked.path);
      const [role, secret] = [other?.role ?? marked.role, other?.secret || marked.secret];
      found.set(marked.path, { path: marked.path, role, secret, stats });
    };
    for (const marked of this.#top.marked) {
      const stats = statOf(marked.path);
      if (stats || marked.role === 'closed') note(marked, stats);
      if (isTurnOver()) await breathe();
    }
    // A symlink cannot be mounted over, so what it leads to is protected in its place.
    for (const link of [...found.values()].filter(({ stats }) => stats?.isSymbolicLink())) {
      const path = this.#target(link.path);
      const stats = path && statOf(path);
      if (path && stats) note({ path, role: link.role && 'autoRun', secret: link.secret }, stats);
    }
    return found;
  }

  async #visit(folder: string, last: Branch | undefined): Promise<Branch> {
    if (isTurnOver()) await breathe();
    const changed = this.#follower.changesIn(folder);
    const listing = this.#follow(folder, last?.listing, changed) ?? (await this.#list(folder, last?.listing));
    if (listing === 'gone') return { marked: [] };
    if (listing === 'closed') return { marked: [{ path: folder, role: 'closed', secret: false }] };
    const [inner, marked] = [new Map<string, Branch>(), [...listing.marked.values()]];
    for (const path of listing.folders) {
      const known = last?.inner?.get(path);
      const branch = known?.listing && this.#follower.isQuiet(path) ? known : await this.#visit(path, known);
      inner.set(path, branch);
      for (const one of branch.marked) marked.push(one);
    }
    return { listing, inner, marked };
  }

  #target(link: string): string | undefined {
    try {
      const path = realPath(link);
      return path !== this.#root && isWithin(this.#root, path) ? path : undefined;
    } catch {
      return undefined;
    }
  }

  /** The last listing with `changed` worked in, or undefined if the folder must be read. */
  #follow(folder: string, listing: Listing | undefined, changed: ReadonlySet<string> | undefined): Listing | undefined {
    if (!listing || !changed) return undefined;
    if (changed.size === 0) return listing;
    listing.stamp = undefined;
    if ([...changed].some((name) => name === 'HEAD' || name.includes('\ufffd'))) return undefined;
    const sort = this.#sorter(folder, listing);
    try {
      for (const name of changed) sort(name, lstatSync(`${folder}/${name}`, { throwIfNoEntry: false }));
      return listing;
    } catch {
      return undefined;
    }
  }

  async #list(folder: string, cached: Listing | undefined): Promise<Listing | 'closed' | 'gone'> {
    // A name that is not UTF-8 comes back with a replacement character, and then names nothing or something else.
    if (folder.includes('\ufffd', this.#root.length)) return 'closed';
    const now = Date.now();
    try {
      const stats = lstatSync(folder);
      if (!stats.isDirectory()) return 'gone';
      const stamp = `${stats.ino} ${stats.ctimeMs}`;
      if (cached?.stamp === stamp) return cached;
      if (Buffer.byteLength(folder) > maxPathBytes || !(stats.mode & 0o100)) throw new Error('The folder is closed.');
      const clockStepMs = stats.ctimeMs % 1000 === 0 ? 2000 : 25;
      const entries = readdirSync(folder, { withFileTypes: true });
      const listing: Listing = {
        stamp: now - stats.ctimeMs > clockStepMs ? stamp : undefined,
        hasHead: entries.some(({ name }) => name === 'HEAD'),
        marked: new Map(),
        folders: new Set(),
      };
      const sort = this.#sorter(folder, listing);
      for (const entry of entries) {
        sort(entry.name, entry);
        if (isTurnOver()) await breathe();
      }
      return listing;
    } catch (error) {
      if (folder === this.#root) throw error;
      const vanished = error instanceof Error && 'code' in error && ['ENOENT', 'ENOTDIR'].includes(`${error.code}`);
      return vanished ? 'gone' : 'closed';
    }
  }

  /** Returns the function that puts one entry of the folder, or its absence, into `listing`. */
  #sorter(folder: string, listing: Listing): (name: string, entry: Entry | undefined) => void {
    // The folders above a workspace say nothing about what is in it.
    const place = folder.slice(dirname(this.#root).length);
    const inGit = /\/\.git(?:\/|$)/i.test(place);
    const isRepository = /\/\.git$/i.test(place) || listing.hasHead;
    const inHooks = inGit && /\/hooks(?:\/|$)/.test(place);

    const roleOf = (name: string, entry: Entry): Role | undefined => {
      if (name.toLowerCase() === '.git') return 'git';
      if (isRepository && gitControls.includes(name.toLowerCase())) return 'gitControl';
      if (inGit) return entry.isSymbolicLink() || (inHooks && !name.endsWith('.sample')) ? 'gitControl' : undefined;
      const path = `${place}/${name}`;
      return isAutoRunPath(path) || (entry.isSymbolicLink() && holdsAutoRun(path)) ? 'autoRun' : undefined;
    };

    return (name, entry) => {
      const path = `${folder}/${name}`;
      listing.marked.delete(path);
      listing.folders.delete(path);
      if (!entry) return;
      const role = roleOf(name, entry);
      // A Python environment is often called .env.
      const isEnvironment = entry.isDirectory() && /env$/i.test(name);
      const secret = !inGit && !isEnvironment && isSecretPath(`${place}/${name}`);
      if (role || secret) listing.marked.set(path, { path, role, secret });
      const skipped = packageFolders.test(place) || (inGit && isRepository && gitData.includes(name));
      if (entry.isDirectory() && !skipped) listing.folders.add(path);
    };
  }
}
