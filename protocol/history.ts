// What agents did, in sentences, as the panel and `chaperone report` show it.
import * as z from 'zod';
import { visibleLine } from './text.ts';

/** Strings are Chaperone's own words. The other parts came from an agent or a page. */
export const sentenceSchema = z.array(
  z.union([z.string(), z.object({ theirs: z.string(), as: z.enum(['name', 'code', 'place']) })]),
);
export type Sentence = z.infer<typeof sentenceSchema>;

export const changedFileSchema = z.object({
  path: z.string(),
  change: z.enum(['added', 'changed', 'removed', 'moved']),
  to: z.string().optional(),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

const fileChangeSchema = z.object({
  checkpoint: z.string(),
  workspace: z.string(),
  /** One is `undone` if it was taken back apart from the others. */
  files: z.array(changedFileSchema.extend({ undone: z.boolean().optional() })),
  /** How many files are not listed. */
  more: z.int(),
  /** It is `forgotten` once its checkpoint has made room for newer ones. */
  state: z.enum(['undoable', 'undone', 'forgotten']),
});
export type FileChange = z.infer<typeof fileChangeSchema>;

export const rowSchema = z.object({
  /** The number of its record in the audit log. */
  seq: z.int(),
  time: z.string(),
  sentence: sentenceSchema,
  outcome: z.string(),
  /** How it ended, where that was not simply as asked. */
  note: z.string().optional(),
  /** The input that a request followed. */
  cause: sentenceSchema.optional(),
  /** A request's fields, or the whole of a long command. */
  detail: z.string().optional(),
  /** Further requests of the same press, which carried no changed field. */
  followUps: z.array(sentenceSchema).optional(),
  changes: z.array(fileChangeSchema).optional(),
});
export type Row = z.infer<typeof rowSchema>;

/** In the order in which they are shown. */
export const groupSchema = z.enum(['sent', 'changed', 'ran', 'answers', 'actions']);
export type Group = z.infer<typeof groupSchema>;

export const groupTitles: Record<Group, string> = {
  sent: 'Sent to sites',
  changed: 'Changed files',
  ran: 'Other commands',
  answers: 'Refusals and answers',
  actions: 'Other actions',
};

export const gapsTitle = 'Gaps in the record';
export const gapsAdvice = 'More may have happened than is shown. To check the log, run: chaperone audit verify';

/** The latest `rows` of `total`, oldest first. */
const rowsSchema = z.object({ total: z.int(), rows: z.array(rowSchema) });
export type Rows = z.infer<typeof rowsSchema>;

const agentHistorySchema = z.object({
  id: z.string(),
  name: z.string(),
  first: z.string(),
  last: z.string(),
  groups: z.record(groupSchema, rowsSchema),
  reads: z.object({ opened: z.int(), pages: z.int(), files: z.int(), other: z.int(), failed: z.int() }),
});
export type AgentHistory = z.infer<typeof agentHistorySchema>;

export const historySchema = z.object({
  since: z.string(),
  /** The latest at work comes first. */
  agents: z.array(agentHistorySchema),
  owner: rowsSchema,
  /** Where the log is not whole. */
  gaps: rowsSchema,
});
export type History = z.infer<typeof historySchema>;

export const historyContract = {
  /** `rows` is the most of one agent in one group. */
  history: {
    params: z.object({ hours: z.number().positive().max(100_000), rows: z.int().positive().optional() }),
    result: historySchema,
  },
  /** What a change did to one file. Null for a file that is secret, binary or large, or whose copies are gone. */
  fileDiff: { params: z.object({ checkpoint: z.string(), path: z.string() }), result: z.string().nullable() },
};

const marks = { name: '"', code: '`', place: '' };

export const sentenceText = (sentence: Sentence): string =>
  sentence
    .map((part) => (typeof part === 'string' ? part : marks[part.as] + visibleLine(part.theirs) + marks[part.as]))
    .join('');

export const counted = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;

/** All that changed nothing, in one line. Empty if there was none. */
export function readsText({ opened, pages, files, other, failed }: AgentHistory['reads']): string {
  return [
    opened > 0 && `${counted(opened, 'page')} opened`,
    pages > 0 && counted(pages, 'page read'),
    files > 0 && counted(files, 'file read'),
    other > 0 && counted(other, 'other call'),
    failed > 0 && counted(failed, 'failed call'),
  ]
    .filter(Boolean)
    .join(', ');
}

export const fileText = ({ path, change, to }: ChangedFile): Sentence => [
  `${change} `,
  { theirs: path, as: 'place' },
  ...(to ? [' to ', { theirs: to, as: 'place' as const }] : []),
];
