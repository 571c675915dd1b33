import * as z from 'zod';
import { respellWait, spelt } from './input-spellings.ts';
import { glanceAtPage, lookAtPage, reads, report, target } from './page.ts';
import { cursor, defineTool } from './tool.ts';

const snapshot = defineTool({
  name: 'browser_snapshot',
  description: 'The page as text, with a ref on each control. Pass a ref as "target" to other tools.',
  input: z.object({ target: target.optional(), cursor, isRest: z.boolean().optional() }),
  unlisted: ['isRest'],
  respell: (raw) => {
    // The gate pages one look. A cursor of this form names the rest of a huge page, which takes another.
    const ref = /^(?:cursor=)?rest(\w+)$/.exec(String(raw.cursor).trim())?.[1];
    return ref ? { target: ref, isRest: true } : spelt()(raw);
  },
  readOnly: true,
  may: ['read'],
  look: (_, context) => glanceAtPage(context),
  effects: (_, page) => reads(page),
  run: async ({ target, isRest }, { signal }, { tab }) =>
    report(await tab.drive('snapshot', { ref: target, isRest }, signal)),
});

const mostMatches = 100;

const words = z.string().max(2000).regex(/\S/, 'expected some text');

const regex = words
  .transform((typed) => /^\/(.+)\/[a-z]*$/s.exec(typed)?.[1] ?? typed)
  .refine(compiles, 'expected a JavaScript regular expression');

function compiles(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

const find = defineTool({
  name: 'browser_find',
  description: 'Search the whole page for text or a regex, ignoring case. Returns matching lines with refs.',
  input: z
    .object({
      text: words.optional(),
      query: words.optional().describe('Same as text'),
      regex: regex.optional(),
      cursor,
    })
    .refine(({ text, query, regex, cursor }) => text ?? query ?? regex ?? cursor, 'give text or regex'),
  respell: spelt({ regex: ['pattern'] }),
  readOnly: true,
  may: ['read'],
  look: (_, context) => lookAtPage(context),
  effects: (_, page) => reads(page),
  run: async ({ query = '', text = query, regex }, { signal }, { tab }) => {
    const asked = { text: regex ?? text, regex: regex !== undefined, most: mostMatches };
    const { matches, ...outcome } = await tab.drive('find', { query: asked }, signal);
    const limit = matches > mostMatches ? ` Only the first ${mostMatches} of a frame are shown.` : '';
    return [`${matches === 0 ? 'No' : matches} ${matches === 1 ? 'match' : 'matches'}.${limit}`, ...report(outcome)];
  },
});

const read = defineTool({
  name: 'browser_read',
  description: "The page's main content as Markdown, without refs.",
  input: z.object({ target: target.optional(), cursor }),
  respell: spelt(),
  readOnly: true,
  may: ['read'],
  look: (_, context) => lookAtPage(context),
  effects: (_, page) => reads(page),
  run: async ({ target }, { signal }, { tab }) => report(await tab.drive('read', { ref: target }, signal)),
});

const waitFor = defineTool({
  name: 'browser_wait_for',
  description: 'Wait until text appears or is gone. "time" is the limit in seconds, or alone a plain wait.',
  input: z
    .object({
      text: words.optional(),
      textGone: words.optional(),
      time: z.number().min(0).max(55).optional(),
    })
    .refine((args) => Object.values(args).some((value) => value !== undefined), 'give text, textGone or time'),
  respell: respellWait,
  readOnly: true,
  may: ['read'],
  look: (_, context) => lookAtPage(context),
  effects: (_, page) => reads(page),
  run: async ({ text, textGone, time = 10 }, { signal }, { tab }) =>
    report(await tab.drive('waitFor', { text, textGone, ms: time * 1000 }, signal)),
});

export const readingTools = [snapshot, find, read, waitFor];
