// Compares a checkpoint with the disk, and takes it back.
import { mkdirSync, renameSync, rmdirSync, type Stats, symlinkSync, unlinkSync } from 'node:fs';
import { Failure } from '../../../../protocol/errors.ts';
import { visibleLine } from '../../../../protocol/text.ts';
import type { UndoPreview, UndoStep } from '../../../../protocol/undo.ts';
import { breathe, forEachPaced, isTurnOver } from '../../../base/pace.ts';
import { isSecretPath } from '../../../policy/paths.ts';
import { diffText } from '../workspace/diff.ts';
import { ifReachable } from '../workspace/failures.ts';
import { atEntry, errnoOf, readAt, replaceFile, setMode, statsAt, withFile, withFolders } from '../workspace/folder.ts';
import { fileNames } from '../workspace/place.ts';
import { decode, isBinary } from '../workspace/text.ts';
import { walk } from '../workspace/walk.ts';
import { digestOf } from './copies.ts';
import { type Change, type Checkpoint, capture, type Entry, hashOf, isGits, isSame, maxDiffBytes } from './entry.ts';
import type { Store } from './store.ts';
import { nameIn } from './summary.ts';

const shown = { steps: 200, diffs: 10, missing: 50 };

export interface Step extends Change {
  action: UndoStep['action'];
  now: Entry | undefined;
  /** It is no longer as the change left it. */
  conflict: boolean;
}

const isCovered = ({ action }: Step): boolean => action !== 'uncovered' && action !== 'lost';

const statsOf = (path: string): Stats | undefined => ifReachable(() => atEntry(path, statsAt));

async function stepOf(change: Change, paths: Set<string>, store: Store): Promise<Step | undefined> {
  const { path, before, after } = change;
  const stats = statsOf(path);
  const now = stats && (await capture(path, stats, digestOf, isGits(change)));
  if (isSame(now, before)) return undefined;
  if (before?.kind === 'file' && !(before.hash && (await store.copy(before.hash)))) {
    return { ...change, now, action: now ? 'uncovered' : 'lost', conflict: false };
  }
  // A folder that must make way for a file would take with it whatever was put in it since.
  const inTheWay = before && before.kind !== 'folder' && now?.kind === 'folder';
  const conflict = !isSame(now, after) || Boolean(inTheWay && [...walk(path)].some((it) => !paths.has(it.path)));
  return { ...change, now, action: !before ? 'remove' : now ? 'revert' : 'restore', conflict };
}

async function stepsOf({ changes, unfinished }: Checkpoint, store: Store): Promise<Step[]> {
  const paths = new Set(changes.map(({ path }) => path));
  const steps: Step[] = [];
  for (const change of changes) {
    const step = await stepOf(change, paths, store);
    if (step) steps.push(unfinished ? { ...step, conflict: false } : step);
    if (isTurnOver()) await breathe();
  }
  return steps.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Whether a move can be taken back without overwriting anything. */
export const canMoveBack = ({ move }: Checkpoint): boolean => !move || Boolean(statsOf(move.to) && !statsOf(move.from));

/** From the store, or from the file itself while it still has these bytes. */
async function textOf(path: string, entry: Entry | undefined, store: Store): Promise<string | undefined> {
  if (!entry) return '';
  if (entry.kind === 'link') return `symlink to ${entry.target}\n`;
  const hash = hashOf(entry);
  if (!hash || isSecretPath(path) || entry.kind !== 'file' || entry.size > maxDiffBytes) return undefined;
  const bytes = (await store.copy(hash)) ?? ifReachable(() => withFile(path, (file) => readAt(file, 0, maxDiffBytes)));
  return bytes && !isBinary(bytes) && (await digestOf(bytes)) === hash ? decode(bytes).text : undefined;
}

function modeNote(change: Change): string | undefined {
  const [old, next] = [change.before, change.after].map((it) => it?.kind === 'file' && it.mode.toString(8));
  return old && next && old !== next && !isGits(change) ? `@@ permissions ${old} → ${next} @@` : undefined;
}

export async function forwardDiff(change: Change, store: Store): Promise<string | undefined> {
  const { path, before, after } = change;
  const [old, next] = [await textOf(path, before, store), await textOf(path, after, store)];
  await breathe();
  const differs = old !== undefined && next !== undefined && old !== next;
  const text = differs && (diffText(old, next) || '@@ only line ends differ @@');
  return [modeNote(change), text].filter(Boolean).join('\n') || undefined;
}

/** `rest` is what the undo leaves out. A file that it lost counts too: one that is removed may be all that is left of it. */
export async function previewOf(
  id: string,
  checkpoint: Checkpoint,
  store: Store,
  rest?: Checkpoint,
): Promise<UndoPreview> {
  const { root, label, time, move, unattributed = false, unfinished } = checkpoint;
  const weight = (step: Step): number => (step.conflict ? 0 : isCovered(step) ? 2 : 1);
  const own = await stepsOf(checkpoint, store);
  const dropsContent = own.some((step) => isCovered(step) && step.now?.kind === 'file');
  const others =
    rest && dropsContent ? await stepsOf({ ...rest, changes: rest.changes.filter(({ after }) => !after) }, store) : [];
  const all = [...own, ...others.filter(({ action }) => action === 'lost')].sort((a, b) => weight(a) - weight(b));
  const steps: UndoStep[] = [];
  for (const step of all.slice(0, shown.steps)) {
    const { action, path, conflict, before, now } = step;
    const hasDiff = steps.length < shown.diffs && isCovered(step);
    const diff = hasDiff ? await forwardDiff({ path, before: now, after: before }, store) : undefined;
    steps.push({ action, path: nameIn(root, path, before ?? now), conflict, diff });
  }
  if (move) {
    const [path, to] = [nameIn(root, move.to), nameIn(root, move.from)];
    steps.unshift({ action: 'move', path, to, conflict: !canMoveBack(checkpoint) });
  }
  const [more, record] = [Math.max(0, all.length - shown.steps), unfinished ? ('unfinished' as const) : undefined];
  return { id, workspace: root, label, time, unattributed, record, steps, more };
}

export function partialFailure(root: string, missing: string[]): Failure {
  const names = missing.slice(0, shown.missing).map((path) => visibleLine(nameIn(root, path)));
  if (missing.length > names.length) names.push(`and ${missing.length - names.length} more`);
  const message = 'The undo is incomplete. There is no copy of these files, so they could not be brought back:';
  return new Failure('not_found', message, fileNames(names.join('\n')));
}

function clear({ path, before, now }: Step): void {
  if (!now || (now.kind === before?.kind && now.kind !== 'link')) return;
  try {
    atEntry(path, (entry) => (now.kind === 'folder' ? rmdirSync(entry) : unlinkSync(entry)));
  } catch (error) {
    // A new folder stays while it holds ignored files, or the owner's.
    if (before || errnoOf(error) !== 'ENOTEMPTY') throw error;
  }
}

/** False if the copy has gone since it was checked. */
async function put({ path, before, now }: Step, store: Store): Promise<boolean> {
  if (before?.kind === 'link') atEntry(path, (entry) => symlinkSync(before.target, entry));
  else if (before?.kind === 'folder' && now?.kind !== 'folder') atEntry(path, (entry) => mkdirSync(entry));
  else if (before?.kind === 'file') {
    const bytes = before.hash && (await store.copy(before.hash));
    if (!bytes) return false;
    await replaceFile(path, bytes, { mode: before.mode });
  }
  return true;
}

/**
 * Returns the files of which there is no copy. Each step is atomic and one that is already done is skipped, so an undo
 * that was cut short can be run again.
 */
export async function restore(checkpoint: Checkpoint, store: Store): Promise<string[]> {
  const { move } = checkpoint;
  if (move) {
    await withFolders(move.from, () => atEntry(move.to, (to) => atEntry(move.from, (from) => renameSync(to, from))));
  }
  const all = await stepsOf(checkpoint, store);
  const missing = all.filter((step) => !isCovered(step)).map(({ path }) => path);
  const steps = all.filter(isCovered);
  const deepestFirst = steps.toReversed();
  await forEachPaced(steps, ({ path, now }) => {
    if (now?.kind === 'folder' && ~now.mode & 0o200) setMode(path, now.mode | 0o700);
  });
  await forEachPaced(deepestFirst, clear);
  for (const step of steps) {
    if (step.before && !(await withFolders(step.path, () => put(step, store)))) missing.push(step.path);
    await breathe();
  }
  await forEachPaced(deepestFirst, ({ path, before }) => {
    if (before?.kind === 'folder') setMode(path, before.mode);
  });
  return missing;
}
