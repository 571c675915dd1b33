import { createHash } from 'node:crypto';
import * as z from 'zod';
import { policyProfileSchema, riskSchema } from '../../../protocol/schemas.ts';
import type { Verdict } from '../../policy/decide.ts';

export const entrySchema = z.object({
  client: z.string(),
  tool: z.string(),
  args: z.unknown().optional(),
  /** What policy judged, with what the client had lowered, so that the decision can be replayed. */
  effects: z.array(z.unknown()).optional(),
  limits: z.object({ policy: policyProfileSchema.optional(), readOnly: z.boolean().optional() }).optional(),
  decision: z.enum(['allow', 'ask', 'deny']).optional(),
  rule: z.string().optional(),
  risk: riskSchema.optional(),
  /** A high risk that the trusted profile allowed unasked. */
  flagged: z.boolean().optional(),
  approver: z.string().optional(),
  /** The request that was put to the owner. Each record about it has the same id. */
  approval: z.string().optional(),
  /** The title of the page that was acted on. */
  title: z.string().optional(),
  /** A command's exit status. */
  exit: z.int().optional(),
  /** `started` is written before an action. A later record has `ok` or the error code, and names it in `intent`. */
  outcome: z.string(),
  intent: z.int().optional(),
});
export type Entry = z.infer<typeof entrySchema>;

export const recordSchema = entrySchema.extend({
  v: z.literal(1),
  seq: z.int(),
  time: z.string(),
  prev: z.string(),
  hash: z.string(),
});
export type AuditRecord = z.infer<typeof recordSchema>;

/** The outcome of a record by which the host says that earlier ones are gone. */
export const lossOutcome = 'records_lost';

/** The rule of a call that came after the owner had ended its agent. */
export const endedRule = 'agent.ended';

export interface Head {
  seq: number;
  hash: string;
}
export const emptyHead: Head = { seq: 0, hash: '0'.repeat(64) };

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const ending = (hash: string): string => `,"hash":"${hash}"}`;

/** The hash covers the line's own bytes up to the `hash` key, so no canonical form of JSON is needed. */
export function chainLine(entry: Entry, after: Head, time: Date): { line: string; head: Head } {
  const seq = after.seq + 1;
  const body = JSON.stringify({ v: 1, seq, time, ...entry, prev: after.hash }).slice(0, -1);
  const hash = sha256(body);
  return { line: body + ending(hash), head: { seq, hash } };
}

export const hashHolds = (line: string, hash: string): boolean =>
  line.endsWith(ending(hash)) && sha256(line.slice(0, -ending(hash).length)) === hash;

let compiledSchema: typeof recordSchema | undefined;

export function parseRecord(line: string): AuditRecord | undefined {
  compiledSchema ??= z.compile(recordSchema);
  try {
    return compiledSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** How a verdict stands in the log. */
export function verdictEntry({ decision, rule, risk }: Verdict): Partial<Entry> {
  return { decision, rule, risk, flagged: (decision === 'allow' && risk === 'high') || undefined };
}
