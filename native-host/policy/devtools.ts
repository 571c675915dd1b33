// The low-level paths into a page, which pass by the safeguards of the page tools, and their risks.
import * as z from 'zod';
import { Failure } from '../../protocol/errors.ts';
import { assessSite, shownUrl } from './browser.ts';
import { type Finding, forbidden, type Rules, type Situation } from './rule.ts';
import { siteOf, sitePattern } from './sites.ts';

const inDocument = z.object({
  url: z.string(),
  /** The document is a frame of another origin than its tab's. */
  framed: z.boolean().optional(),
});
const inStorage = z.object({
  url: z.string(),
  area: z.enum(['cookies', 'localStorage', 'sessionStorage']),
  name: z.string().optional(),
});

export const devtoolsEffects = [
  inDocument.extend({ kind: z.literal('script'), source: z.string() }),
  inDocument.extend({
    kind: z.literal('pointer'),
    action: z.enum(['click', 'move', 'drag']),
    at: z.string(),
    element: z.string().optional(),
  }),
  inDocument.extend({ kind: z.literal('cdp'), method: z.string(), params: z.string() }),
  z.object({ kind: z.literal('userAgent'), text: z.string() }),
  /** Reads values. Names alone are a `read` of the page. */
  inStorage.extend({ kind: z.literal('stored') }),
  /** Without a value, it removes the entry. */
  inStorage.extend({ kind: z.literal('store'), value: z.string().optional() }),
] as const;
export type DevtoolsEffect = z.infer<(typeof devtoolsEffects)[number]>;

/** The origin for what the owner typed or pasted. */
export function scriptOrigin(typed: string): string {
  const pattern = sitePattern(typed);
  if (pattern.includes('*')) throw new Failure('invalid_input', 'Page script is granted for one origin at a time.');
  return pattern;
}

/** A page chooses its own frames, so one from an unlisted site is out of reach under every profile. */
function assessDocument({ url, framed }: z.infer<typeof inDocument>, situation: Situation): Finding {
  const finding = assessSite(url, 'act', situation);
  if (!framed || finding.rule !== 'site.unlisted') return finding;
  return forbidden('frame.unlisted', "This would reach a frame of a site that is not on the owner's list.");
}

function assessScript(effect: z.infer<typeof inDocument>, situation: Situation): Finding[] {
  const site = assessDocument(effect, situation);
  if (site.floor === 'deny') return [site];
  const origin = siteOf(new URL(effect.url));
  if (situation.config.scriptOrigins.includes(origin)) {
    return [site, { rule: 'script.granted', risk: 'moderate', reason: 'The owner allows page script on this origin.' }];
  }
  const reason = 'A script can do all that the page can, and read all that it holds.';
  return [site, { rule: 'script.run', risk: 'high', reason, offers: [{ kind: 'script', origin }] }];
}

const pointerActions = { click: 'Click at a position', move: 'Move the pointer', drag: 'Drag between positions' };

export const devtoolsRules: Rules<DevtoolsEffect> = {
  script: {
    changes: true,
    assess: assessScript,
    describe: ({ url, source }) => ({ what: 'Run a script', where: shownUrl(url), detail: source, format: 'code' }),
  },
  pointer: {
    changes: true,
    assess: (effect, situation) => [
      assessDocument(effect, situation),
      { rule: 'pointer.position', risk: 'high', reason: 'Input by position goes to whatever is there at that moment.' },
    ],
    describe: ({ url, action, at, element }) => ({
      what: pointerActions[action],
      where: shownUrl(url),
      detail: [at, element].filter(Boolean).join('\n'),
    }),
  },
  cdp: {
    changes: true,
    assess: (effect, situation) => [
      assessDocument(effect, situation),
      { rule: 'cdp.raw', risk: 'critical', reason: "A raw command goes straight to the browser's debugger." },
    ],
    describe: ({ url, method, params }) => ({
      what: 'Send a DevTools command',
      where: shownUrl(url),
      detail: `${method} ${params}`,
      format: 'code',
    }),
  },
  userAgent: {
    changes: true,
    assess: () => [
      { rule: 'emulate.userAgent', risk: 'moderate', reason: 'Each site that the tab reaches gets this text.' },
    ],
    describe: ({ text }) => ({ what: 'Set the user agent', where: "the agent's tab", detail: text }),
  },
  stored: {
    changes: false,
    assess: ({ url }, situation) => [
      assessSite(url, 'read', situation),
      { rule: 'storage.values', risk: 'critical', reason: 'These values can let anyone act as the owner on the site.' },
    ],
    describe: ({ url, area, name }) => ({
      what: `Read the values in ${area}`,
      where: shownUrl(url),
      detail: name ?? 'All of them',
    }),
  },
  store: {
    changes: true,
    assess: ({ url }, situation) => [
      assessSite(url, 'act', situation),
      { rule: 'storage.change', risk: 'high', reason: 'This can change who is signed in to the site.' },
    ],
    describe: ({ url, area, name, value }) => ({
      what: `${value === undefined ? 'Remove from' : 'Write to'} ${area}`,
      where: shownUrl(url),
      detail: value === undefined ? name : `${name} = ${value}`,
    }),
  },
};
