// Taking back changes to a workspace, from the popup or the command line.
import * as z from 'zod';
import { nothing } from './schemas.ts';

const undoStepSchema = z.object({
  /** What undo does to the path. It has no copy of an `uncovered` file, or of a `lost` one, which was deleted. */
  action: z.enum(['restore', 'revert', 'remove', 'move', 'uncovered', 'lost']),
  path: z.string(),
  to: z.string().optional(),
  /** Somebody changed it afterwards. */
  conflict: z.boolean(),
  diff: z.string().optional(),
});
export type UndoStep = z.infer<typeof undoStepSchema>;

export const checkpointViewSchema = z.object({
  id: z.string(),
  workspace: z.string(),
  /** The tool or command, as the agent gave it. */
  label: z.string(),
  time: z.number(),
});
export type CheckpointView = z.infer<typeof checkpointViewSchema>;

const undoPreviewSchema = checkpointViewSchema.extend({
  /** It happened while a terminal stood open between calls, so it may be the owner's own work. */
  unattributed: z.boolean(),
  /** Its record cannot be read, or the host was killed before it was complete. */
  record: z.enum(['damaged', 'unfinished']).optional(),
  /** Only this file or folder of the change is meant. */
  path: z.string().optional(),
  /** Conflicts come first. */
  steps: z.array(undoStepSchema),
  more: z.int(),
});
export type UndoPreview = z.infer<typeof undoPreviewSchema>;

const undoRequestSchema = z.object({
  id: z.string(),
  /** `force` overwrites later edits. `skip` forgets the checkpoint and leaves the files as they are. */
  mode: z.enum(['safe', 'force', 'skip']),
  /** One file or folder, absolute or relative to the workspace. The rest of the change stays on record. */
  path: z.string().optional(),
});
export type UndoRequest = z.infer<typeof undoRequestSchema>;

const undoChoiceSchema = z.object({ workspace: z.string(), id: z.string(), path: z.string() }).partial();
/** The latest change that fits all of these is meant. */
export type UndoChoice = z.infer<typeof undoChoiceSchema>;

export const undoContract = {
  previewUndo: { params: undoChoiceSchema, result: undoPreviewSchema.nullable() },
  undo: { params: undoRequestSchema, result: nothing },
};

const actions = {
  restore: 'bring back',
  revert: 'revert',
  remove: 'remove',
  move: 'move',
  uncovered: 'no copy of',
  lost: 'cannot bring back',
};

export const describeAction = ({ action, conflict }: UndoStep): string =>
  conflict ? `${actions[action]} (changed since)` : actions[action];

/** Why it cannot be undone without force, if so. */
export function undoObstacle({ steps, unattributed, record }: UndoPreview): string | undefined {
  if (record === 'damaged') return 'The record of this change is damaged or lost, so it cannot be undone.';
  if (record === 'unfinished') {
    const unknown =
      steps.length > 0 ? 'later edits cannot be told from it' : 'what it changed, if anything, is not known';
    return `The host was killed during this change, so ${unknown}.`;
  }
  if (steps.some(({ conflict }) => conflict)) {
    return `${steps.length > 1 ? 'Some of these files were' : 'This file was'} changed later. Undo would lose that.`;
  }
  const dropsContent = steps.some(({ action, path }) => ['remove', 'revert'].includes(action) && !path.endsWith('/'));
  if (dropsContent && steps.some(({ action }) => action === 'lost')) {
    return 'A deleted file cannot be brought back, and a file that undo would remove or revert may be all that is left of it.';
  }
  return unattributed ? 'This happened while a terminal was open between calls. It may be your own edit.' : undefined;
}
