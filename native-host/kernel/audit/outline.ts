// What a record is sorted by. Most records of a long history are only counted, and to parse them takes five times as
// long as to match them.
import { type AuditRecord, parseRecord } from './record.ts';

type Facts = 'seq' | 'time' | 'client' | 'tool' | 'outcome' | 'intent' | 'approval' | 'approver';

export interface Outline extends Pick<AuditRecord, Facts> {
  isAsked: boolean;
  /** Those of its effects. */
  kinds: unknown[];
  /** The record, or its line until somebody needs more. */
  source: AuditRecord | string;
}

const plain = String.raw`[^"\\\0-\x1f]*`;
const string = String.raw`"${plain}(?:\\.${plain})*"`;
const between = String.raw`[\w:,.+-]*`;
/** All inside a pair of brackets. Strings are passed over whole, so no text of an agent's can stand for a field. */
const inside = (depth: number): string =>
  `${between}(?:(?:${string}${depth > 0 ? String.raw`|[{[]${inside(depth - 1)}[}\]]` : ''})${between})*`;
const content = inside(5);
const others = String.raw`(?:,"(?:args|limits)":\{${content}\}|,"(?:rule|risk|title)":${string}|,"decision":"(?:allow|deny)"|,"exit":\d+)*`;
const outcome = String.raw`(?:,"outcome":"(\w+)"${others})?`;

/** A call or a request that nobody was asked about. Any other line is parsed. */
const usualLine = new RegExp(
  String.raw`^\{"v":1,"seq":(\d{1,15}),"time":"(${plain})","client":"(${plain})","tool":"(${plain})"${others}${outcome}` +
    String.raw`,"effects":\[(?:\{"kind":"(\w+)"${content}\}((?:,\{"kind":"\w+"${content}\})*))?\]${others}${outcome}` +
    String.raw`(?:,"intent":(\d{1,15})${others})?,"prev":"\w+","hash":"\w+"\}$`,
);
const laterEffect = new RegExp(String.raw`,\{"kind":"(\w+)"${content}\}`, 'g');
/** A pattern needs room on the stack for each string that it passes. */
const longestMatched = 20_000;

function matched(line: string): Outline | undefined {
  const found = line.length <= longestMatched && usualLine.exec(line);
  const outcome = found && (found[8] ?? found[5]);
  if (!outcome) return undefined;
  const kinds = found[6] ? [found[6]] : [];
  if (found[7]) for (const later of found[7].matchAll(laterEffect)) kinds.push(later[1] ?? '');
  return {
    seq: Number(found[1]),
    time: found[2] ?? '',
    client: found[3] ?? '',
    tool: found[4] ?? '',
    outcome,
    intent: found[9] ? Number(found[9]) : undefined,
    approval: undefined,
    approver: undefined,
    isAsked: false,
    kinds,
    source: line,
  };
}

function parsed(line: string): Outline | undefined {
  const source = parseRecord(line);
  if (!source) return undefined;
  const { seq, time, client, tool, outcome, intent, approval, approver, decision, effects = [] } = source;
  const kinds = effects.map((effect) => (effect instanceof Object && 'kind' in effect ? effect.kind : undefined));
  return { seq, time, client, tool, outcome, intent, approval, approver, isAsked: decision === 'ask', kinds, source };
}

/** Undefined for a line that is no record. */
export const outlineOf = (line: string): Outline | undefined => matched(line) ?? parsed(line);

/** Undefined where the line has the form of a record, and is damaged within. */
export function recordOf(outline: Outline): AuditRecord | undefined {
  const record = typeof outline.source === 'string' ? parseRecord(outline.source) : outline.source;
  if (record) outline.source = record;
  return record;
}
