// The share of a checkpoint that belongs to one file or folder.
import { resolve } from 'node:path';
import { isWithin } from '../../../policy/paths.ts';
import { type Checkpoint, isGits } from './entry.ts';

/** What must be taken back to undo `name`, which is absolute or as in the summary. Undefined if it had no part. */
export function partOf(checkpoint: Checkpoint, name: string): Checkpoint | undefined {
  const { root, move, changes } = checkpoint;
  const wanted = resolve(root, name);
  if (move) return [move.from, move.to].some((path) => isWithin(wanted, path)) ? checkpoint : undefined;
  const own = changes.filter(({ path }) => isWithin(wanted, path));
  if (own.length === 0) return undefined;
  // A repository's refs and index only make sense together.
  const taken = new Set(own.some(isGits) ? [...own, ...changes.filter(isGits)] : own);
  const innermostFirst = changes
    .filter((change) => !taken.has(change) && isWithin(change.path, wanted))
    .sort((a, b) => b.path.length - a.path.length);
  for (const folder of innermostFirst) {
    const isNeeded = folder.before?.kind === 'folder' && folder.after?.kind !== 'folder';
    const holdsMore = changes.some(
      (other) => other !== folder && !taken.has(other) && isWithin(folder.path, other.path),
    );
    if (isNeeded || (!folder.before && !holdsMore)) taken.add(folder);
  }
  return { ...checkpoint, changes: changes.filter((change) => taken.has(change)) };
}

/** What is left to undo after `part`, if anything. */
export function restOf(checkpoint: Checkpoint, part: Checkpoint): Checkpoint | undefined {
  const taken = new Set(part.changes);
  const changes = checkpoint.changes.filter((change) => !taken.has(change));
  return changes.length > 0 ? { ...checkpoint, changes } : undefined;
}
