// What the page tools share.
import * as z from 'zod';
import { type ElementInfo, type Outcome, refSchema } from '../../protocol/driver.ts';
import { webOrigin } from '../../protocol/text.ts';
import type { AgentTab } from '../browser/agent-tab.ts';
import { moreLine } from '../output/pager.ts';
import type { Part } from '../output/parts.ts';
import type { Effect } from '../policy/effects.ts';
import type { Context } from './tool.ts';

/** Also takes a ref as it stands in a snapshot, such as `[ref=e4]`. */
export const target = z
  .string()
  .transform((typed) => typed.trim().replace(/^\[?ref=|^@|\]$/g, ''))
  .pipe(refSchema);

export interface SeenPage {
  tab: AgentTab;
  url: string;
  elements: ElementInfo[];
}

/** The agent's current tab, its address and the named elements. */
export async function lookAtPage(context: Context, refs: string[] = [], focused = false): Promise<SeenPage> {
  const tab = await context.browser.currentTab(context.session);
  const { url, elements } = await tab.drive('inspect', { refs, focused }, context.signal);
  return { tab, url: url.text, elements };
}

/** Spares a round trip where the reply is text alone: should the address be out of date, the gate withholds that text. */
export async function glanceAtPage(context: Context): Promise<SeenPage> {
  const tab = await context.browser.currentTab(context.session);
  return webOrigin(tab.url) ? { tab, url: tab.url, elements: [] } : lookAtPage(context);
}

/** The address by which an element is judged: its frame's origin, or the page's address if it is of that origin. */
export const addressOf = ({ url }: SeenPage, element: ElementInfo | undefined): string =>
  !element || element.label.source === webOrigin(url) ? url : element.label.source;

export const reads = ({ url }: SeenPage): Effect[] => [{ kind: 'read', url }];

type Input = Extract<Effect, { kind: 'input' }>;

export const inputTo = (
  page: SeenPage,
  element: ElementInfo | undefined,
  action: Input['action'],
  text?: string,
): Input => ({
  kind: 'input',
  url: addressOf(page, element),
  action,
  element: element?.label.text,
  text,
  secret: element?.secret,
});

const caveats: Record<NonNullable<Outcome['caveat']>, string> = {
  pressOnly: 'The page removed the element as the button went down, so it got the press but no click.',
  singleClick: 'Something else came under the pointer after the first click, so there was no second one.',
  requestPending: 'A request that this started has not been answered yet.',
  tabClosed: 'The tab closed after the input was sent.',
  busy: 'The page is open but does not respond: it is busy or hung. browser_snapshot waits longer, and browser_navigate leaves it.',
  download: 'That address is a download, not a page.',
};

export function report(outcome: Outcome): Part[] {
  const { shows, content, httpStatus = 200, stillLoading, dialog, differs = [] } = outcome;
  const parts: Part[] = [];
  if (httpStatus >= 400) parts.push(`The server answered with status ${httpStatus}.`);
  if (stillLoading) parts.push('The page is still loading.');
  if (outcome.caveat) parts.push(caveats[outcome.caveat]);
  if (outcome.scrolled) {
    const { moved, at, of } = outcome.scrolled;
    parts.push(`${moved ? 'Scrolled to' : 'It scrolls no further that way. It is at'} ${at} of ${of} px.`);
  }
  if (differs.length > 0) parts.push('The page holds a different value than was typed:', ...differs);
  if (dialog)
    return [...parts, `A dialog is open (${dialog.type}). Answer it with browser_handle_dialog.`, dialog.message];
  if (shows === 'changes') parts.push(content.length > 0 ? 'Done. What changed:' : 'Done. Nothing visible changed.');
  if (outcome.hidden)
    parts.push(`Hidden text was left out (${outcome.hidden} ${outcome.hidden === 1 ? 'piece' : 'pieces'}).`);
  if (outcome.partial) parts.push('The page is very large, and only part of it was looked at.');
  parts.push(...content);
  if (shows === 'start') parts.push('This is the top of the page. browser_snapshot has all of it.');
  if (outcome.rest) parts.push(moreLine(`rest${outcome.rest}`));
  return parts;
}
