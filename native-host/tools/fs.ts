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
  ignoreCase: 'caseinsensitive',
};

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
        const word = key.toLowerCase().replace(/[-_]/g, '');
        const known =
          names.find((name) => name.toLowerCase() === word) ??
          names.find((name) => !(name in args) && otherNames[name]?.split(' ').includes(word));
        return known ? [known, asType(shape[known], value)] : [key, value];
      }),
    );
  };

/** Reading a file, or else finding out that there is none to read, which never needs to ask. */
export const lookEffect = (place: Place): Effect => (place.stats?.isFile() ? readEffect(place) : listEffect(place));
