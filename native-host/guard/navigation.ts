// The site list, applied to each top-level navigation and each hop of a redirect.
import { lookup } from 'node:dns/promises';
import { clip, webOrigin } from '../../protocol/text.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import type { GuardParts } from '../browser/request-guard.ts';
import type { TabRecord } from '../browser/tabs.ts';
import { shownUrl } from '../policy/browser.ts';
import type { Session } from '../sessions.ts';

/** A name that does not resolve here may still resolve for the browser, through a proxy. */
async function addressesOf(url: string): Promise<string[]> {
  const found = await lookup(new URL(url).hostname, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

export async function mayNavigate(
  tab: TabRecord,
  session: Session | undefined,
  url: string,
  { cdp, visits, judge, traffic }: GuardParts,
): Promise<boolean> {
  const addresses = traffic.isListedOnlyAsPublic(session, url) ? await addressesOf(url) : undefined;
  // The verdict is logged, and a form can put a password in the query.
  const masked = url.replace(/\?.*/s, (query) => traffic.secrets.hiddenIn(query));
  const verdict = judge.decide(session, [{ kind: 'navigate', url: masked, addresses, byPage: true }]);
  if (verdict.decision === 'allow') {
    if (verdict.risk === 'high') judge.record(session, 'page.navigation', verdict, 'ok');
    return true;
  }
  if (verdict.decision === 'ask' && session && visits.isArriving(session, url)) return true;

  judge.record(session, 'page.navigation', verdict, 'denied');
  session?.notify(
    `A navigation was blocked before any request left. ${verdict.findings[0]?.reason}`,
    untrusted('browser', clip(shownUrl(url), 300)),
  );
  tab.blocked = (tab.blocked ?? 0) + 1;
  if (tab.url === '' || (!session && !webOrigin(tab.url))) {
    cdp.send('Target.closeTarget', { targetId: tab.id }).catch(() => {});
  }
  return false;
}
