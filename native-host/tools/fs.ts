// What the file tools share.
import * as z from 'zod';
import type { Effect } from '../policy/effects.ts';
import { listEffect, type Place, readEffect } from '../workspace/place.ts';

export const path = z.string().regex(/\S/, 'a path cannot be empty');

const otherNames: Record<string, string> = {
  path: 'filepath file filename dir directory folder',
  content: 'contents text data',
  oldText: 'oldstring oldstr old search find',
  newText: 'newstring newstr new replace replacement',
  replaceAll: 'all',
  from: 'source src oldpath path',
  to: 'destination dest dst target newpath',
  offset: 'startline start line fromline',
  limit: 'lines maxlines linecount head',
  endLine: 'end toline',
  depth: 'maxdepth',
  pattern: 'query regex content text',
  glob: 'name names include filepattern namepattern',
  ignoreCase: 'caseinsensitive i',
  context: 'c contextlines',
};

export const wordOf = (key: string): string => key.toLowerCase().replace(/[-_]/g, '');

function asType(schema: z.core.$ZodType | undefined, value: unknown): unknown {
  if (!schema || typeof value !== 'string' || z.safeParse(schema, value).success) return value;
  const word = value.trim().toLowerCase();
  return /^(?:true|false|-?[1-9]\d*|0)$/.test(word) ? JSON.parse(word) : value;
}

/** Takes arguments under the names that other file tools use, in any case, and numbers and flags as strings. */
export const lenient =
  ({ shape }: z.ZodObject) =>
  (args: Record<string, unknown>): Record<string, unknown> => {
    const names = Object.keys(shape);
    const entries = Object.entries(args).filter(([, value]) => value !== null);
    return Object.fromEntries(
      entries.map(([key, value]) => {
        const word = wordOf(key);
        const known =
          names.find((name) => name.toLowerCase() === word) ??
          names.find((name) => !(name in args) && otherNames[name]?.split(' ').includes(word));
        return known ? [known, asType(shape[known], value)] : [key, value];
      }),
    );
  };

/** Reading a file, or else finding out that there is none to read, which never needs to ask. */
export const lookEffect = (place: Place): Effect => (place.stats?.isFile() ? readEffect(place) : listEffect(place));

const lineRange = z.tuple([z.int(), z.int()]);

/** Arguments of other reading tools that say the same as ours in another way. */
function recast([key, value]: [string, unknown]): [string, unknown][] {
  const word = wordOf(key);
  if (word === 'casesensitive') return [['ignoreCase', String(value).toLowerCase() === 'false']];
  if (word === 'tail' && Number(value) > 0) return [['offset', -Number(value)]];
  const range = /^(?:view|line)?range$|^lines$/.test(word) && lineRange.safeParse(value).data;
  if (!range) return [[key, value]];
  const [first, last] = range;
  return [
    ['offset', first],
    ['endLine', last < 0 ? null : last],
  ];
}

export const ignored = z.array(z.string()).optional();

/** As `lenient`, and lists as `ignored` what is left over, which the reply then owns up to. */
export const lenientReading =
  (input: z.ZodObject) =>
  (raw: Record<string, unknown>): Record<string, unknown> => {
    const args = lenient(input)(Object.fromEntries(Object.entries(raw).flatMap(recast)));
    const unknown = Object.keys(args).filter((name) => !(name in input.shape) && /^[\w-]{1,30}$/.test(name));
    return { ...args, ignored: unknown.length > 0 ? unknown.slice(0, 10) : undefined };
  };

export const ignoredNote = (names: string[] | undefined): string[] =>
  names ? [`These arguments are not known, and had no effect: ${names.join(', ')}.`] : [];
