import { Failure } from '../../../protocol/errors.ts';

const units: [RegExp, number][] = [
  [/^s(?:ec(?:ond)?s?)?$/, 1],
  [/^m(?:in(?:ute)?s?)?$/, 60],
  [/^h(?:(?:ou)?rs?)?$/, 3600],
  [/^d(?:ays?)?$/, 86_400],
  [/^w(?:eeks?)?$/, 604_800],
];

function spanStart(text: string): number {
  const span = text.replace(/\s+ago$/, '');
  if (!/^(?:\d+(?:\.\d+)?\s*[a-z]+\s*)+$/.test(span)) return Number.NaN;
  const seconds = [...span.matchAll(/([\d.]+)\s*([a-z]+)/g)].map(
    ([, count, unit = '']) => Number(count) * Number(units.find(([name]) => name.test(unit))?.[1]),
  );
  return Math.max(0, Date.now() - seconds.reduce((sum, each) => sum + each) * 1000);
}

function dayAgo(days: number): string {
  const date = new Date();
  date.setDate(date.getDate() - days);
  return date.toLocaleDateString('sv-SE');
}

function dateStart(text: string): number {
  const [, named, time] = /^(\d{4}-\d\d?-\d\d?|today|yesterday)?(?:(?:^|t|\s+)(\d\d?:.+))?$/.exec(text) ?? [];
  if (!named && !time) return Number.NaN;
  const twoDigits = (digits: string): string => digits.replace(/(?<=^|-)\d(?!\d)/g, '0$&');
  const day = named?.includes('-') ? twoDigits(named) : dayAgo(named === 'yesterday' ? 1 : 0);
  // Date would take February 30 for a day in March.
  if (!new Date(day).toJSON()?.startsWith(day)) throw new Failure('invalid_input', `--since: there is no day ${day}.`);
  return Date.parse(`${day}T${twoDigits(time ?? '00:00').toUpperCase()}`);
}

/** `90m`, `1h 30m`, `2 days`, or a day, a time or both, which are local unless they have a zone. */
export function startOf(typed: string): Date {
  const text = typed.trim().toLowerCase();
  const [start] = [spanStart(text), dateStart(text)].filter(Number.isFinite);
  const quoted = JSON.stringify(typed);
  if (start === undefined) {
    const ways = 'a span such as 30m, 1h or 7d, or a date such as 2026-01-31 or "yesterday 14:00"';
    throw new Failure('invalid_input', `--since takes ${ways}, not ${quoted}.`);
  }
  if (start > Date.now()) throw new Failure('invalid_input', `--since: ${quoted} is in the future.`);
  return new Date(start);
}
