// What a checkpoint holds. Checkpoints are stored, so fields are only added.
import { readlinkSync, type Stats } from 'node:fs';
import * as z from 'zod';
import { senseOf } from '../git/sense.ts';
import { ifReachable } from '../workspace/failures.ts';
import { atEntry, readAt, withFile } from '../workspace/folder.ts';

export const maxFileBytes = 20_000_000;
export const maxDiffBytes = 200_000;

const entrySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('folder'), mode: z.int() }),
  z.object({ kind: z.literal('link'), target: z.string() }),
  z.object({
    kind: z.literal('file'),
    mode: z.int(),
    size: z.int(),
    modified: z.number(),
    /** Names the stored copy. A file that was not copied has none, and is known by its size and date. */
    hash: z
      .string()
      .regex(/^[0-9a-f]{64}$/)
      .optional(),
    /** For one of git's own files, what it is compared by. */
    sense: z.string().optional(),
  }),
]);
export type Entry = z.infer<typeof entrySchema>;

const changeSchema = z.object({ path: z.string(), before: entrySchema.optional(), after: entrySchema.optional() });
export type Change = z.infer<typeof changeSchema>;

export const checkpointSchema = z.object({
  version: z.literal(1),
  root: z.string(),
  label: z.string(),
  time: z.number(),
  /** Found while a terminal stood open between calls, so it may be the owner's own work. */
  unattributed: z.boolean().optional(),
  /** Written before the change, by a host that did not live to record its end. No change has an `after`. */
  unfinished: z.boolean().optional(),
  move: z.object({ from: z.string(), to: z.string() }).optional(),
  changes: z.array(changeSchema),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** Takes a file's bytes, and returns their hash if they were kept. */
export type Keep = (bytes: Buffer) => Promise<string | undefined>;

/** Undefined for pipes, sockets and devices. Without `keep`, a file's content is not read. */
export async function capture(
  path: string,
  stats: Stats,
  keep: Keep | undefined,
  ofGit = false,
): Promise<Entry | undefined> {
  const mode = stats.mode & 0o777;
  if (stats.isDirectory()) return { kind: 'folder', mode };
  if (stats.isSymbolicLink()) {
    return ifReachable(() => ({ kind: 'link', target: atEntry(path, (entry) => readlinkSync(entry)) }));
  }
  if (!stats.isFile()) return undefined;
  const wanted = keep && stats.size <= maxFileBytes;
  const bytes = wanted ? ifReachable(() => withFile(path, (file) => readAt(file, 0, maxFileBytes))) : undefined;
  return {
    kind: 'file',
    mode,
    size: stats.size,
    modified: stats.mtimeMs,
    hash: bytes && (await keep?.(bytes)),
    sense: ofGit ? bytes && senseOf(path, bytes) : undefined,
  };
}

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a?.kind === 'folder' && b?.kind === 'folder') return a.mode === b.mode;
  if (a?.kind === 'link' && b?.kind === 'link') return a.target === b.target;
  if (a?.kind !== 'file' || b?.kind !== 'file') return a === b;
  if (a.sense && b.sense) return a.sense === b.sense;
  return a.mode === b.mode && (a.hash && b.hash ? a.hash === b.hash : a.size === b.size && a.modified === b.modified);
}

/** Whether it is to a repository's refs or index. The path cannot tell: `app.git` may hold worktrees. */
export const isGits = ({ before, after }: Change): boolean =>
  [before, after].some((entry) => entry?.kind === 'file' && entry.sense !== undefined);

export const hashOf = (entry: Entry | undefined): string | undefined =>
  entry?.kind === 'file' ? entry.hash : undefined;
