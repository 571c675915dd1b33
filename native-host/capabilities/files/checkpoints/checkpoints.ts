import { resolve } from 'node:path';
import { deferred, Emitter } from '../../../../protocol/async.ts';
import { Failure, isDiskFull } from '../../../../protocol/errors.ts';
import { clip } from '../../../../protocol/text.ts';
import {
  type CheckpointView,
  type UndoChoice,
  type UndoPreview,
  type UndoRequest,
  undoObstacle,
} from '../../../../protocol/undo.ts';
import type { Home } from '../../../base/home.ts';
import { redact } from '../../../base/redact.ts';
import { redactCommand } from '../../../base/redact-command.ts';
import type { Config } from '../../../policy/config.ts';
import { isWithin } from '../../../policy/paths.ts';
import { explainedInPart } from '../workspace/failures.ts';
import { missingFolders } from '../workspace/folder.ts';
import { diskBytes } from './copies.ts';
import { changesSince, entriesBefore, madeFolders, relatedTo } from './entries.ts';
import { type Change, type Checkpoint, hashOf, maxFileBytes } from './entry.ts';
import { GitTrail } from './git-trail.ts';
import { partOf, restOf } from './part.ts';
import { canMoveBack, forwardDiff, partialFailure, previewOf, restore } from './restore.ts';
import { Store } from './store.ts';
import { maxFilesLogged, type Summary, summaryOf } from './summary.ts';
import { Tree } from './tree.ts';
import { Turns } from './turns.ts';
import { Unjudged } from './unjudged.ts';

export interface Origin {
  root: string;
  label: string;
  /** The agent, as the audit log names it. */
  client?: string | undefined;
}

/** A time in which commands may be changing a workspace. */
interface Span extends Origin {
  /** A call is under way, as opposed to a terminal that merely stands open. */
  inCall: boolean;
  began: number;
  ended?: number;
}

type Found = Omit<Checkpoint, 'version' | 'time'>;

/** A workspace up to this size is read whole at the end of a command, which takes a few milliseconds. */
const smallWorkspace = 500;
const maxSpansKept = 200;
/** Each costs a wait for the disk. */
const maxCopiesSynced = 16;

const stamped = (found: Found): Checkpoint => ({
  ...found,
  version: 1,
  time: Date.now(),
  label: clip(redactCommand(clip(redact(found.label.slice(0, 30_000)), 1000)), 300),
});

const noRoom = (): Failure =>
  new Failure('limit', "The disk of Chaperone's data home is full. This could not be undone, so nothing was changed.");

/**
 * Remembers how to take back what agents do to workspaces. A file tool says which path it changes. What a command
 * changes is found by following the workspace. In each workspace one thing happens at a time, so the order is certain.
 */
export class Checkpoints {
  readonly changed = new Emitter();
  readonly added = new Emitter<Summary>();
  /** Tells of an undo before the paths are touched. `done` settles when it is over. */
  readonly restoring = new Emitter<{ paths: string[]; done: Promise<unknown> }>();
  readonly unjudged = new Unjudged();
  readonly #git = new GitTrail();
  readonly #store: Store;
  readonly #trees = new Map<string, Tree>();
  readonly #spans = new Set<Span>();
  /** By workspace, the spans that have ended since it was last read whole. */
  readonly #unchecked = new Map<string, Span[]>();
  readonly #turns = new Turns();
  #latest: CheckpointView | null | undefined;

  constructor(home: Home, config: () => Config) {
    this.#store = new Store(home.checkpoints, () => config().undo.maxMegabytes * 1e6);
  }

  get latest(): CheckpointView | undefined {
    if (this.#latest === undefined) this.#latest = this.history().next().value ?? null;
    return this.#latest ?? undefined;
  }

  /** Puts on record the changes in which a host was killed. No other host may be running. */
  recover(): void {
    this.#store.log.recover();
  }

  /** Whether there is room for copies of files of these sizes, were one call to delete them. */
  canKeep(sizes: number[]): boolean {
    const total = sizes.reduce((sum, size) => sum + diskBytes(size), 0);
    return total <= this.#store.share && sizes.every((size) => size <= maxFileBytes);
  }

  ids(): string[] {
    return this.#store.log.ids();
  }

  /** Newest first. One whose workspace can no longer be told counts for each. */
  *history(workspace?: string): Generator<CheckpointView, undefined> {
    for (const id of this.ids()) {
      const { root = workspace, label, time } = this.#store.log.head(id);
      if (root === (workspace ?? root)) yield { id, workspace: root ?? '', label, time };
    }
  }

  /** What a checkpoint did to one text file, named as in its summary. */
  async diff(id: string, path: string): Promise<string | undefined> {
    const checkpoint = this.#store.log.get(id);
    const wanted = checkpoint && resolve(checkpoint.root, path);
    const change = checkpoint?.changes.find((one) => one.path === wanted);
    return change && forwardDiff(change, this.#store);
  }

  /** Records what changes in the workspace while `work` runs, whether or not it succeeds. */
  async around<T>(run: Origin, work: () => Promise<T>): Promise<T> {
    const end = await this.#open(run, true);
    try {
      return await work();
    } finally {
      await end();
    }
  }

  /** Records what changes between calls, until the function that it returns is called. */
  watch(run: Origin): Promise<() => Promise<void>> {
    return this.#open(run, false);
  }

  /** Records what `work` does to `path` and all under it, ignored or not. */
  change<T>({ root, label, client }: Origin, path: string, work: () => Promise<T> | T): Promise<T> {
    return this.#apart(root, [path], async () => {
      const above = missingFolders(path);
      const before = await orNoRoom(() => entriesBefore(path, this.#store));
      const intended =
        before.size > 0 ? [...before].map(([inner, entry]) => ({ path: inner, before: entry })) : [{ path }];
      return this.#marked({ root, label, changes: intended }, async () => {
        try {
          return await work();
        } finally {
          const changes = [...madeFolders(above), ...(await changesSince(before, path, this.#store))];
          this.#add({ root, label, changes }, [{ client }]);
        }
      });
    });
  }

  /** A move needs no copies: it is taken back by another. */
  move({ root, label, client }: Origin, from: string, to: string, work: () => Promise<void>): Promise<void> {
    const found = { root, label, move: { from, to }, changes: [] };
    return this.#apart(root, [from, to], () =>
      this.#marked(found, async () => {
        const above = missingFolders(to);
        await work();
        this.#add({ ...found, changes: madeFolders(above) }, [{ client }]);
      }),
    );
  }

  /** What undoing the latest change that fits would do. */
  async preview({ workspace, id, path }: UndoChoice): Promise<UndoPreview | null> {
    await this.check(workspace);
    for (const view of this.history(workspace)) {
      if (view.id !== (id ?? view.id)) continue;
      const checkpoint = this.#store.log.get(view.id);
      if (!checkpoint) return { ...view, record: 'damaged', unattributed: false, steps: [], more: 0 };
      const part = path === undefined ? checkpoint : partOf(checkpoint, path);
      if (!part) continue;
      const preview = (): Promise<UndoPreview> => previewOf(view.id, part, this.#store, restOf(checkpoint, part));
      return { ...(await this.#turns.take([checkpoint.root], preview)), path };
    }
    return null;
  }

  /** A request as the audit log keeps it. One that leaves part of a change names the files that it takes back. */
  described(request: UndoRequest): UndoRequest & { label?: string | undefined; files?: string[] } {
    const checkpoint = this.#store.log.get(request.id);
    const part = checkpoint && request.path !== undefined ? partOf(checkpoint, request.path) : undefined;
    if (!checkpoint || !part || !restOf(checkpoint, part)) return { ...request, label: checkpoint?.label };
    const { files } = summaryOf(request.id, part, []);
    return { ...request, files: files.slice(0, maxFilesLogged).map(({ path }) => path) };
  }

  /** Throws after an undo that could not bring everything back, too. */
  undo({ id, mode, path }: UndoRequest): Promise<void> {
    const { root = '/', move, changes = [] } = this.#store.log.get(id) ?? {};
    const paths = [...Object.values(move ?? {}), ...changes.map((change) => change.path)];
    return this.#apart(root, paths, async () => {
      if (!this.ids().includes(id)) throw new Failure('not_found', 'That change is no longer on record.');
      // Read again, since the undo of another of its files may have had its turn.
      const checkpoint = this.#store.log.get(id);
      const part = checkpoint && path !== undefined ? partOf(checkpoint, path) : checkpoint;
      if (checkpoint && !part) throw new Failure('not_found', 'That change has nothing left to undo for this file.');
      const rest = checkpoint && part && restOf(checkpoint, part);
      const missing = mode === 'skip' ? [] : await this.#takeBack(id, part, rest, mode === 'force');
      if (!rest) this.#store.log.drop(id);
      // A lost file stays on record, as a warning for the undo of the others.
      else if (missing.length === 0) this.#store.log.replace(id, rest);
      this.#announce();
      if (missing.length > 0) throw partialFailure(root, missing);
    });
  }

  /** Reads whole each workspace in which commands have run, for what changed without an event, as through mmap. */
  async check(workspace?: string): Promise<void> {
    const roots = new Set([...this.#unchecked.keys(), ...[...this.#spans].map(({ root }) => root)]);
    const checkOne = async (root: string): Promise<void> => {
      await this.#catchUp(root);
      const ended = this.#unchecked.get(root) ?? [];
      this.#unchecked.delete(root);
      const byCause = new Map<Span, Change[]>();
      const causeOf = ({ before, after }: Change): Span | undefined => {
        if (before?.kind !== 'file' || after?.kind !== 'file') return undefined;
        return ended.findLast((span) => span.began - 20 <= after.modified && after.modified <= (span.ended ?? 0));
      };
      await this.#catchUp(root, true, (change) => {
        const span = causeOf(change);
        if (span)
          byCause
            .set(span, byCause.get(span) ?? [])
            .get(span)
            ?.push(change);
        return span !== undefined;
      });
      for (const [span, changes] of byCause)
        this.#add({ root, label: span.label, changes, unattributed: !span.inCall || undefined }, [span]);
    };
    const wanted = [...roots].filter((root) => root === (workspace ?? root));
    await Promise.all(wanted.map((root) => this.#inTurn([root], () => checkOne(root))));
  }

  /** Returns the paths of which there was no copy. */
  async #takeBack(
    id: string,
    checkpoint: Checkpoint | undefined,
    rest: Checkpoint | undefined,
    force: boolean,
  ): Promise<string[]> {
    if (!checkpoint || (checkpoint.unfinished && checkpoint.changes.length === 0 && !checkpoint.move)) {
      throw new Failure('not_found', 'What this change did is not on record. Nothing was undone.');
    }
    const obstacle = !force && undoObstacle(await previewOf(id, checkpoint, this.#store, rest));
    if (obstacle) throw new Failure('changed', `${obstacle} Nothing was undone.`);
    if (!canMoveBack(checkpoint)) {
      throw new Failure('changed', 'What was moved is gone, or its old name is taken. Nothing was undone.');
    }
    const { move, changes } = checkpoint;
    const done = deferred<void>();
    // A folder stands for all in it, which is right only for one that is moved back.
    const files = changes.filter(({ before }) => before && before.kind !== 'folder').map(({ path }) => path);
    this.restoring.emit({ paths: move ? [move.from] : files, done: done.promise });
    const state = 'The undo may be done in part. Run it again for the rest.';
    return explainedInPart(state, () => restore(checkpoint, this.#store)).finally(done.resolve);
  }

  async #open(run: Origin, inCall: boolean): Promise<() => Promise<void>> {
    const { root, label } = run;
    const tree = this.#treeOf(root);
    const span: Span = { ...run, inCall, began: Date.now() };
    const mark = await this.#inTurn([root], async () => {
      await this.#catchUp(root);
      if (tree.lacksCopies) throw noRoom();
      const begun = inCall ? await orNoRoom(() => this.#store.log.begin(stamped({ root, label, changes: [] }))) : '';
      this.#spans.add(span);
      return begun;
    });
    return () =>
      this.#inTurn([root], async () => {
        if (!this.#spans.has(span)) return;
        span.ended = Date.now();
        const whole = tree.size <= smallWorkspace;
        await this.#catchUp(root, whole).finally(() => this.#spans.delete(span));
        if (!whole) this.#unchecked.set(root, [...(this.#unchecked.get(root) ?? []), span].slice(-maxSpansKept));
        if (mark) this.#store.log.end(mark);
      });
  }

  /** Runs `work` once what it is about to change is safely on disk, so that a kill cannot hide the change. */
  async #marked<T>(intended: Found, work: () => Promise<T>): Promise<T> {
    const mark = await orNoRoom(() => this.#store.log.begin(stamped(intended)));
    try {
      const hashes = intended.changes.flatMap(({ before }) => hashOf(before) ?? []);
      if (hashes.length > 0) await orNoRoom(() => this.#store.sync(mark, hashes.slice(0, maxCopiesSynced)));
      return await work();
    } finally {
      this.#store.log.end(mark);
    }
  }

  /** Runs `work`, which changes `paths`, so that no running command is blamed for it. */
  #apart<T>(root: string, paths: string[], work: () => Promise<T> | T): Promise<T> {
    const followed = [...this.#trees.keys()].filter((one) => paths.some((path) => isWithin(one, path)));
    return this.#inTurn([root, ...followed, ...paths.slice(0, 2)], async () => {
      const touched = followed.filter((one) => [...this.#spans].some((span) => span.root === one));
      for (const one of touched) await this.#catchUp(one);
      try {
        return await work();
      } finally {
        for (const one of touched) {
          const isRelated = relatedTo(paths);
          await this.#catchUp(one, false, ({ path }) => isRelated(path));
        }
      }
    });
  }

  /** Puts what changed down to the commands that are running. With none, it was the owner. */
  async #catchUp(root: string, whole = false, isAccountedFor = (_: Change): boolean => false): Promise<void> {
    const open = [...this.#spans].filter((span) => span.root === root);
    const found = this.unjudged.sift(root, await this.#treeOf(root).scan(whole));
    const inGit = await this.#git.changes(root, open.length > 0 ? (bytes) => this.#store.keep(bytes) : undefined);
    const changes = [...found, ...inGit].filter((change) => !isAccountedFor(change));
    const calls = open.filter(({ inCall }) => inCall);
    const causes = calls.length > 0 ? calls : open;
    const label = causes.map((span) => span.label).join(' & ');
    if (open.length > 0) this.#add({ root, label, changes, unattributed: calls.length === 0 || undefined }, causes);
  }

  #treeOf(root: string): Tree {
    const tree = this.#trees.get(root) ?? new Tree(root, this.#store);
    this.#trees.set(root, tree);
    return tree;
  }

  #add(found: Found, causes: Pick<Origin, 'client'>[]): void {
    if (found.changes.length === 0 && !found.move) return;
    const checkpoint = stamped(found);
    const id = this.#store.add(checkpoint);
    this.#announce();
    this.added.emit(
      summaryOf(
        id,
        checkpoint,
        causes.flatMap(({ client }) => client ?? []),
      ),
    );
  }

  #announce(): void {
    this.#latest = undefined;
    this.changed.emit();
  }

  #inTurn<T>(roots: string[], work: () => Promise<T>): Promise<T> {
    return this.#turns.take(roots, (isAlone) => {
      if (isAlone) this.#store.tidy(() => [...this.#trees.values()].flatMap((tree) => tree.hashes()));
      return work();
    });
  }
}

async function orNoRoom<T>(work: () => Promise<T> | T): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isDiskFull(error) ? noRoom() : error;
  }
}
