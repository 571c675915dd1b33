// The effects of the page tools, and their risks.

import * as z from 'zod';
import type { Level } from '../../protocol/schemas.ts';
import { deletesByAddress, stakeOf } from '../../protocol/stakes.ts';
import { parseUrl, webOrigin } from '../../protocol/text.ts';
import { isPublicIp } from './addresses.ts';
import { type Finding, forbidden, type Rules, type Situation } from './rule.ts';
import { isListedOnlyAsPublic, siteOf, standingOf } from './sites.ts';

export const browserEffects = [
  z.object({
    kind: z.literal('navigate'),
    url: z.string(),
    /** The address comes from the page or the tab's history, and not from the agent. */
    link: z.boolean().optional(),
    /** The browser is already on its way there, by a form, a script, a redirect or a call that was judged before. */
    byPage: z.boolean().optional(),
    /** What the name resolves to. It is looked up only where `*` is all that lists the site. */
    addresses: z.array(z.string()).optional(),
  }),
  z.object({ kind: z.literal('read'), url: z.string() }),
  z.object({
    kind: z.literal('input'),
    url: z.string(),
    action: z.enum(['click', 'type', 'select', 'press', 'answer', 'drag', 'hover', 'scroll', 'upload']),
    element: z.string().optional(),
    text: z.string().optional(),
    /** The text goes into a field for a password or card number. */
    secret: z.boolean().optional(),
    /** The field only has the name of a secret, as `api_key` does. That keeps its text out of the log. */
    secretByName: z.boolean().optional(),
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
    const offers = need === 'read' ? offer('read', 'review', 'act', 'work') : offer('review', 'act', 'work');
    const floor = config.network === 'strict' ? 'ask' : 'allow';
    return { rule: 'site.unlisted', risk: 'high', floor, reason: "This site is not on the owner's list.", offers };
  }
  if (need === 'read') return { rule: 'site.listed', risk: 'low', reason: "This site is on the owner's list." };
  if (standing === 'read') {
    const reason = 'The owner allows only reading on this site.';
    return { rule: 'site.read', risk: 'high', floor: 'ask', reason, offers: offer('review', 'act', 'work') };
  }
  if (standing === 'review') {
    return { rule: 'site.review', risk: 'moderate', reason: 'The owner allows input here, and reviews what it sends.' };
  }
  if (standing === 'work') {
    const reason = 'The owner allows input here, and is asked about what gives access or destroys data.';
    return { rule: 'site.work', risk: 'moderate', reason };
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

const actions = {
  click: 'Click',
  type: 'Type',
  select: 'Choose',
  press: 'Press a key',
  answer: 'Answer a dialog',
  drag: 'Drag',
  hover: 'Hover',
  scroll: 'Scroll',
  upload: 'Choose files',
};

type Of<Kind> = Extract<BrowserEffect, { kind: Kind }>;

const visit: Finding = { rule: 'site.visit', risk: 'low', reason: 'The owner allowed this visit.' };

function assessNavigation({ url, byPage, addresses = [] }: Of<'navigate'>, situation: Situation): Finding[] {
  const site = assessSite(url, 'read', situation);
  if (site.floor === 'deny') return [site];
  if (byPage && situation.arriving?.includes(webOrigin(url) ?? '')) return [visit];
  const findings = [site];
  const parsed = new URL(url);
  if (isListedOnlyAsPublic(situation.config.sites, parsed) && !addresses.every(isPublicIp)) {
    const offers: Finding['offers'] = [{ kind: 'site', site: siteOf(parsed), level: 'read' }];
    findings.push({ rule: 'site.private', risk: 'high', reason: 'This name leads to a private address.', offers });
  }
  if (!byPage && deletesByAddress(parsed)) {
    findings.push({ rule: 'page.delete', risk: 'high', reason: 'Opening this address may delete something.' });
  }
  return findings;
}

function assessInput({ url, action, element = '', text = '' }: Of<'input'>, situation: Situation): Finding[] {
  const site = assessSite(url, 'act', situation);
  const activates = action === 'click' || (action === 'press' && /(?:enter|return|space|^ |\n|\r)$/i.test(text));
  const stake = activates ? stakeOf(element) : undefined;
  if (!stake) return [site];
  const reason = stake === 'pay' ? 'This button may spend money.' : 'This button may delete something.';
  return [site, { rule: `page.${stake}`, risk: 'high', reason }];
}

export const browserRules: Rules<BrowserEffect> = {
  navigate: {
    changes: false,
    assess: assessNavigation,
    describe: ({ url }) => ({ what: 'Open a page', where: shownUrl(url) }),
  },
  read: {
    changes: false,
    assess: ({ url }, situation) => {
      const finding = assessSite(url, 'read', situation);
      const visiting = finding.rule === 'site.unlisted' && situation.visiting.includes(webOrigin(url) ?? '');
      return [visiting ? visit : finding];
    },
    describe: ({ url }) => ({ what: 'Read a page', where: shownUrl(url) }),
  },
  input: {
    changes: true,
    assess: assessInput,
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
