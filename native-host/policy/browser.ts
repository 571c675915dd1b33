// The effects of the page tools, and their risks.
import * as z from 'zod';
import type { Level } from '../../protocol/schemas.ts';
import { parseUrl, webOrigin } from '../../protocol/text.ts';
import { type Finding, forbidden, type Rules, type Situation } from './rule.ts';
import { siteOf, standingOf } from './sites.ts';

export const browserEffects = [
  z.object({ kind: z.literal('navigate'), url: z.string(), link: z.boolean().optional() }),
  z.object({ kind: z.literal('read'), url: z.string() }),
  z.object({
    kind: z.literal('input'),
    url: z.string(),
    action: z.enum(['click', 'type', 'select', 'press', 'answer']),
    element: z.string().optional(),
    text: z.string().optional(),
    /** The text goes into a field for a password or card number. */
    secret: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('paste'), url: z.string() }),
] as const;
export type BrowserEffect = z.infer<(typeof browserEffects)[number]>;

/** What the site list says of reading (`need` is `read`) or acting on a page. Every effect on a page starts here. */
export function assessSite(address: string, need: 'read' | 'act', { config }: Situation): Finding {
  if (!webOrigin(address)) return forbidden('site.scheme', 'Only http and https pages can be used.');
  const url = new URL(address);
  const standing = standingOf(config.sites, url);
  const offer = (...levels: Level[]): Finding['offers'] =>
    levels.map((level) => ({ kind: 'site', site: siteOf(url), level }));
  if (standing === 'deny') return forbidden('site.denied', 'The owner has denied this site.');
  if (standing === undefined) {
    const offers = need === 'read' ? offer('read', 'review', 'act') : offer('review', 'act');
    return { rule: 'site.unlisted', risk: 'high', reason: "This site is not on the owner's list.", offers };
  }
  if (need === 'read') return { rule: 'site.listed', risk: 'low', reason: "This site is on the owner's list." };
  if (standing === 'read') {
    const reason = 'The owner allows only reading on this site.';
    return { rule: 'site.read', risk: 'high', floor: 'ask', reason, offers: offer('review', 'act') };
  }
  if (standing === 'review') {
    const reason = 'The owner reviews input on this site.';
    return { rule: 'site.review', risk: 'moderate', floor: 'ask', reason, offers: offer('act') };
  }
  return { rule: 'site.act', risk: 'moderate', reason: 'The owner allows input on this site.' };
}

/** The address as the browser will use it: punycode, and without a user name that could pose as the host. */
export function shownUrl(address: string): string {
  const url = parseUrl(address);
  if (!url) return address;
  url.username = '';
  url.password = '';
  return url.href;
}

const actions = { click: 'Click', type: 'Type', select: 'Choose', press: 'Press a key', answer: 'Answer a dialog' };

export const browserRules: Rules<BrowserEffect> = {
  navigate: {
    changes: false,
    assess: ({ url }, situation) => [assessSite(url, 'read', situation)],
    describe: ({ url }) => ({ what: 'Open a page', where: shownUrl(url) }),
  },
  read: {
    changes: false,
    assess: ({ url }, situation) => {
      const finding = assessSite(url, 'read', situation);
      const visiting = finding.rule === 'site.unlisted' && situation.visiting.includes(webOrigin(url) ?? '');
      return [visiting ? { rule: 'site.visit', risk: 'low', reason: 'The owner allowed this visit.' } : finding];
    },
    describe: ({ url }) => ({ what: 'Read a page', where: shownUrl(url) }),
  },
  input: {
    changes: true,
    assess: ({ url }, situation) => [assessSite(url, 'act', situation)],
    describe: ({ url, action, element, text, secret }) => ({
      what: actions[action],
      where: shownUrl(url),
      detail: [element, text !== undefined && (secret ? '••••••••' : text)].filter(Boolean).join('\n'),
    }),
  },
  paste: {
    changes: true,
    assess: ({ url }, situation) => [
      assessSite(url, 'act', situation),
      { rule: 'page.paste', risk: 'high', reason: "Pasting gives the page whatever is on the owner's clipboard." },
    ],
    describe: ({ url }) => ({ what: 'Paste the clipboard', where: shownUrl(url) }),
  },
};
