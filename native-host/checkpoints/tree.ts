import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import ignore, { type Ignore } from 'ignore';
import { isSecretPath } from '../policy/paths.ts';
import { ifReachable } from '../workspace/failures.ts';
import { isTemporary, readAt, withFile } from '../workspace/folder.ts';
import { type Change, capture, type Entry, hashOf, isSame, maxFileBytes } from './entry.ts';
import { diskBytes, type Store } from './store.ts';

const maxEntries = 100_000;
const maxRulesBytes = 1_000_000;
/** A file's clock moves in ticks, so one that changed this recently can change again and keep its time. */
const tickMs = 20;
const turnMs = 15;
const neverFollowed = new Set(['.git', 'node_modules', '__pycache__', '.venv']);

interface Node {
  entry: Entry;
  inode: number;
  /** The time of its last change, or NaN if it must be read again anyway. */
  changed: number;
  children?: Children | undefined;
}

/** Null stands for a name that is left out. That is decided once, so a new .gitignore neither hides nor reveals. */
type Children = Map<string, Node | null>;

/** The .gitignore files from a folder up, read only when a new name turns up. */
class Rules {
  readonly #folder: string;
  readonly #outer: Rules | undefined;
  #own: Ignore | undefined;

  constructor(folder: string, outer?: Rules) {
    this.#folder = folder;
    this.#outer = outer;
  }

  ignores(path: string): boolean {
    this.#own ??= ignore({ ignoreCase: false, allowRelativePaths: true }).add(
      ifReachable(() => withFile(`${this.#folder}/.gitignore`, (file) => readAt(file, 0, maxRulesBytes).toString())) ??
        '',
    );
    const { ignored, unignored } = this.#own.test(path.slice(this.#folder.length + 1));
    return ignored || (!unignored && this.#outer?.ignores(path) === true);
  }
}

function* nodesUnder(path: string, node: Node): Generator<[string, Node]> {
  yield [path, node];
  for (const [name, child] of node.children ?? []) if (child) yield* nodesUnder(`${path}/${name}`, child);
}

const costOf = (entry: Entry | undefined): number => (entry?.kind === 'file' && entry.hash ? diskBytes(entry.size) : 0);

interface Scan {
  changes: Change[];
  /** New names for files that are older than the last scan. */
  arrivals: Set<Change>;
  began: number;
  yielded: number;
}

/**
 * A workspace as it was last seen, with a copy of each file. Names and dates are read by path, which is fast and
 * reaches no agent. Content is read through a checked descriptor.
 */
export class Tree {
  readonly #root: string;
  readonly #store: Store;
  readonly #top: Children = new Map();
  #entries = 0;
  #bytes = 0;
  #lastScan = 0;

  constructor(root: string, store: Store) {
    this.#root = root;
    this.#store = store;
  }

  *hashes(): Generator<string> {
    for (const node of this.#top.values()) {
      for (const [, { entry }] of node ? nodesUnder('', node) : [])
        if (entry.kind === 'file' && entry.hash) yield entry.hash;
    }
  }

  /** What changed since the last scan. */
  async scan(): Promise<Change[]> {
    const scan: Scan = { changes: [], arrivals: new Set(), began: Date.now(), yielded: performance.now() };
    await this.#scanFolder(this.#root, this.#top, new Rules(this.#root), scan);
    this.#lastScan = scan.began;
    // A file that was moved in from an ignored folder has no other copy, so undo must not take it for a new one.
    const copied = new Set(scan.changes.flatMap(({ before }) => hashOf(before) ?? []));
    return scan.changes.filter((change) => !scan.arrivals.has(change) || copied.has(hashOf(change.after) ?? ''));
  }

  async #scanFolder(folder: string, children: Children, rules: Rules, scan: Scan): Promise<void> {
    const names = ifReachable(() => readdirSync(folder));
    if (!names) return;
    for (const name of names) {
      const known = children.get(name);
      if (known === null) continue;
      const path = `${folder}/${name}`;
      const stats = ifReachable(() => lstatSync(path));
      if (!stats) continue;
      let node: Node | null | undefined = known;
      if (known?.inode !== stats.ino || known.changed !== stats.ctimeMs) {
        node = known || this.#follows(path, name, stats, rules) ? this.#update(path, stats, known, scan) : null;
        children.set(name, node);
        await breathe(scan);
      }
      if (node?.children) await this.#scanFolder(path, node.children, new Rules(path, rules), scan);
    }
    const present = new Set(names);
    for (const [name, node] of children) {
      if (present.has(name)) continue;
      if (node) this.#forget(`${folder}/${name}`, node, scan);
      children.delete(name);
    }
    await breathe(scan);
  }

  #follows(path: string, name: string, stats: Stats, rules: Rules): boolean {
    if (this.#entries >= maxEntries || neverFollowed.has(name) || isTemporary(name)) return false;
    return !rules.ignores(stats.isDirectory() ? `${path}/` : path);
  }

  #update(path: string, stats: Stats, known: Node | undefined, scan: Scan): Node | null {
    const before = known?.entry;
    const fits = stats.size <= maxFileBytes && this.#bytes - costOf(before) + stats.size <= this.#store.share;
    const entry = capture(path, stats, fits && !isSecretPath(path) ? (bytes) => this.#store.keep(bytes) : undefined);
    if (known && entry?.kind !== 'folder') {
      for (const [name, child] of known.children ?? []) if (child) this.#forget(`${path}/${name}`, child, scan);
    }
    this.#bytes += costOf(entry) - costOf(before);
    this.#entries += Number(Boolean(entry)) - Number(Boolean(before));
    if (!isSame(before, entry)) {
      const change = { path, before, after: entry };
      scan.changes.push(change);
      const isOlder = stats.birthtimeMs > 0 && stats.birthtimeMs < this.#lastScan - tickMs;
      if (!before && stats.isFile() && isOlder) scan.arrivals.add(change);
    }
    if (!entry) return null;
    const changed = stats.ctimeMs < scan.began - tickMs ? stats.ctimeMs : Number.NaN;
    const children = entry.kind === 'folder' ? (known?.children ?? new Map()) : undefined;
    return { entry, inode: stats.ino, changed, children };
  }

  #forget(top: string, gone: Node, scan: Scan): void {
    for (const [path, { entry }] of nodesUnder(top, gone)) {
      scan.changes.push({ path, before: entry });
      this.#bytes -= costOf(entry);
      this.#entries--;
    }
  }
}

/** Lets other agents' calls through during a long scan. */
async function breathe(scan: Scan): Promise<void> {
  if (performance.now() - scan.yielded < turnMs) return;
  await nextTurn();
  scan.yielded = performance.now();
}
