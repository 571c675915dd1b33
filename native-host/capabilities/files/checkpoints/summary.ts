// A checkpoint as the owner's history shows it.
import { relative } from 'node:path';
import type { CheckpointView } from '../../../../protocol/undo.ts';
import { isWithin } from '../../../policy/paths.ts';
import type { Checkpoint, Entry } from './entry.ts';

const maxFiles = 1000;
/** How many of them the audit log names. */
export const maxFilesLogged = 100;

export interface ChangedFile {
  path: string;
  change: 'added' | 'changed' | 'removed' | 'moved';
  to?: string;
}

export interface Summary extends CheckpointView {
  /** The agents that it is put down to. */
  clients: string[];
  unattributed: boolean;
  files: ChangedFile[];
  /** How many are left out of `files`. */
  more: number;
}

/** Relative to the workspace. A folder ends in a slash. */
export const nameIn = (root: string, path: string, entry?: Entry): string =>
  (isWithin(root, path) ? relative(root, path) : path) + (entry?.kind === 'folder' ? '/' : '');

export function summaryOf(id: string, checkpoint: Checkpoint, clients: string[]): Summary {
  const { root, label, time, move, changes, unattributed = false } = checkpoint;
  const files = changes.slice(0, maxFiles).map(
    ({ path, before, after }): ChangedFile => ({
      path: nameIn(root, path, after ?? before),
      change: !before ? 'added' : after ? 'changed' : 'removed',
    }),
  );
  if (move) files.unshift({ path: nameIn(root, move.from), change: 'moved', to: nameIn(root, move.to) });
  const more = Math.max(0, changes.length - maxFiles);
  return { id, workspace: root, label, time, clients: [...new Set(clients)], unattributed, files, more };
}
