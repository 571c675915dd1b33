import type { Protocol } from 'devtools-protocol';
import type { Logger } from 'pino';
import type { Cdp } from '../../protocol/cdp.ts';
import { clip, webOrigin } from '../../protocol/text.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import type { Judge } from '../judge.ts';
import { shownUrl } from '../policy/browser.ts';
import type { Tabs } from './tabs.ts';
import type { Visits } from './visits.ts';

export interface GuardParts {
  cdp: Cdp;
  tabs: Tabs;
  visits: Visits;
  judge: Judge;
  log: Logger;
}

/**
 * Judges each top-level navigation, and each hop of a redirect, before its request leaves. It listens on the browser
 * as a whole, so a new window has no moment in which it is unguarded.
 */
export async function guardRequests(parts: GuardParts): Promise<void> {
  const { cdp, log } = parts;
  cdp.on('Fetch.requestPaused', async (paused, sessionId) => {
    if (sessionId) return;
    const { requestId } = paused;
    const allowed = await mayLeave(paused, parts).catch((error: unknown) => {
      log.error({ err: error }, 'a request could not be judged');
      return false;
    });
    // `Aborted` leaves the current page in place, where other reasons show an error page.
    const answer = allowed
      ? cdp.send('Fetch.continueRequest', { requestId })
      : cdp.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
    answer.catch((error: unknown) => log.debug({ err: error }, 'a paused request was already gone'));
  });
  await cdp.send('Fetch.enable', { patterns: [{ resourceType: 'Document' }] });
}

async function mayLeave(
  { frameId, request: { url } }: Protocol.Fetch.RequestPausedEvent,
  { cdp, tabs, visits, judge }: GuardParts,
): Promise<boolean> {
  // The popup is a page that nobody holds. Agents are kept from it by scheme, and pages by the browser.
  if (url.startsWith('chrome-extension:')) return true;
  const tab = await tabs.withTopFrame(frameId);
  if (!tab || tab.holder === 'owner') return true;
  const session = tab.holder;
  const verdict = judge.decide(session, [{ kind: 'navigate', url }]);
  if (verdict.decision === 'allow') {
    if (verdict.risk === 'high') judge.record(session, 'page.navigation', verdict, 'ok');
    return true;
  }
  if (verdict.decision === 'ask' && session && visits.isArriving(session, url)) return true;

  judge.record(session, 'page.navigation', verdict, 'denied');
  const reason = verdict.findings[0]?.reason;
  session?.notify(
    `A navigation was blocked before any request left. ${reason}`,
    untrusted('browser', clip(shownUrl(url), 300)),
  );
  tab.blocked = (tab.blocked ?? 0) + 1;
  if (tab.url === '' || (!session && !webOrigin(tab.url)))
    cdp.send('Target.closeTarget', { targetId: tab.id }).catch(() => {});
  return false;
}
