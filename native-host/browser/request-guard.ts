// Judges requests before they leave. It listens on the browser as a whole, so it sees those of workers and of closing
// pages too, and a new window has no moment in which it is unguarded.
import type { Protocol } from 'devtools-protocol';
import type { Logger } from 'pino';
import { deferred, within } from '../../protocol/async.ts';
import type { Cdp } from '../../protocol/cdp.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Fence } from '../../protocol/fence.ts';
import { webOrigin } from '../../protocol/text.ts';
import { fieldsOf, headerOf } from '../guard/fields.ts';
import { mayNavigate } from '../guard/navigation.ts';
import { Senders } from '../guard/senders.ts';
import type { Guard, Traffic } from '../guard/traffic.ts';
import { Watches } from '../guard/watches.ts';
import type { Judge } from '../judge.ts';
import { changesState, type PageRequest } from '../policy/requests.ts';
import { Session } from '../sessions.ts';
import type { TabRecord, Tabs } from './tabs.ts';
import type { Visits } from './visits.ts';

export interface GuardParts {
  cdp: Cdp;
  tabs: Tabs;
  visits: Visits;
  judge: Judge;
  traffic: Traffic;
  log: Logger;
  /** A remote browser has no extension, and so no fence. */
  setFence?(fence: Fence): Promise<void>;
}

type Paused = Protocol.Fetch.RequestPausedEvent;

/** The kinds of request that can have a method other than GET. */
const senderTypes = ['Document', 'XHR', 'Fetch', 'Ping', 'CSPViolationReport', 'Other'] as const;
const responseMs = 10_000;

/** Applies a value whenever it differs from the last one that was applied, one at a time. */
function keptInStep<T>(apply: (value: T) => Promise<unknown>): (value: T) => Promise<unknown> {
  let applied: string | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  return (value) => {
    const step = async (): Promise<void> => {
      if (applied === JSON.stringify(value)) return;
      applied = undefined;
      await apply(value);
      applied = JSON.stringify(value);
    };
    queue = queue.then(step, step);
    return queue;
  };
}

class RequestGuard implements Guard {
  readonly watches: Watches;
  readonly pauseEvery: (every: boolean) => Promise<unknown>;
  readonly #parts: GuardParts;
  readonly #senders: Senders;
  readonly #fence: (fence: Fence) => Promise<unknown>;
  readonly #awaitingResponse = new Map<string, () => void>();

  constructor(parts: GuardParts) {
    const { cdp, tabs, setFence = async () => {} } = parts;
    this.#parts = parts;
    this.watches = new Watches(cdp);
    this.#senders = new Senders(cdp, tabs);
    this.#fence = keptInStep(setFence);
    this.pauseEvery = keptInStep((every) =>
      cdp.send('Fetch.enable', { patterns: every ? [{}] : senderTypes.map((resourceType) => ({ resourceType })) }),
    );
    cdp.on('Fetch.requestPaused', (paused, sessionId) => sessionId || this.#receive(paused));
  }

  async sync(): Promise<void> {
    const { traffic } = this.#parts;
    await Promise.all([this.pauseEvery(traffic.concernsEveryRequest), this.#fence(traffic.fence)]);
  }

  async #receive(paused: Paused): Promise<void> {
    const { cdp, log } = this.#parts;
    const { requestId, responseStatusCode, responseErrorReason } = paused;
    const isResponse = responseStatusCode !== undefined || responseErrorReason !== undefined;
    const fate = isResponse
      ? 'send'
      : await this.#judge(paused).catch((error: unknown) => {
          log.error({ err: error }, 'a request could not be judged');
          return 'drop';
        });
    if (fate === 'drop') this.#drop(paused);
    if (fate === 'send') await cdp.send('Fetch.continueRequest', { requestId }).catch(() => {});
    if (isResponse) this.#awaitingResponse.get(requestId)?.();
  }

  async #judge(paused: Paused): Promise<'send' | 'drop' | 'held'> {
    const { traffic } = this.#parts;
    const { url } = paused.request;
    // The popup is a page that nobody holds. Agents are kept from it by scheme, and pages by the browser.
    if (url.startsWith('chrome-extension:')) return 'send';
    const tab = paused.resourceType === 'Document' ? await this.#senders.topOf(paused.frameId) : undefined;
    if (tab) {
      traffic.holds.supersede(tab);
      if (tab.holder !== 'owner' && !(await mayNavigate(tab, tab.holder, url, this.#parts))) return 'drop';
      await this.sync();
    }
    if (!webOrigin(url)) return 'send';
    if (await this.#isOthers(paused)) return 'send';
    if (!traffic.mayLoad(url)) return 'drop';
    if (!tab && traffic.scriptLimits.size > 0) {
      const sender = await this.#senders.of(paused.frameId);
      if ([...traffic.scriptLimits].some((limit) => limit.stops(sender, url))) return 'drop';
    }
    const fate = await this.#judgeContent(paused, tab);
    if (tab && fate === 'send') traffic.leaveDocument(tab);
    return fate;
  }

  /** A remote browser may have other users, whom the owner's network setting does not bind. */
  async #isOthers({ frameId }: Paused): Promise<boolean> {
    const { setFence, traffic } = this.#parts;
    return !setFence && traffic.concernsEveryRequest && (await this.#senders.of(frameId)).tab?.holder === 'owner';
  }

  async #judgeContent(paused: Paused, navigates: TabRecord | undefined): Promise<'send' | 'drop' | 'held'> {
    const { traffic, judge, tabs } = this.#parts;
    const { request, frameId, resourceType } = paused;
    const changes = changesState(request.method);
    if (!changes && !traffic.secrets.any) return 'send';
    const fields = await fieldsOf(request);
    const secret = traffic.secrets.carriedBy(request, fields);
    if (!secret && !(changes && (this.watches.any || traffic.hasReviewedSites))) return 'send';

    const sender = await this.#senders.of(frameId);
    if (sender.tab?.holder === 'owner') return 'send';
    const watch = this.watches.covering(paused, sender);
    const origin = sender.origin ?? webOrigin(headerOf(request, 'origin') ?? '');
    const tab = sender.tab ?? tabs.all.find((each) => each.holder instanceof Session && webOrigin(each.url) === origin);
    const session = watch?.session ?? tab?.holder ?? secret?.session;
    if (!(session instanceof Session)) return 'send';

    const page = watch?.page ?? origin ?? webOrigin(tab?.url ?? '') ?? 'null';
    const effect: PageRequest = {
      kind: 'request',
      method: request.method,
      ...traffic.secrets.masked(request.url, fields),
      page,
      after: watch?.touch,
      afterEarlier: traffic.gaveInputTo(session, page) || undefined,
      beacon: resourceType === 'Ping' || resourceType === 'CSPViolationReport',
      // What a page sends of its own accord is not from a field, whatever it is called.
      carries: secret?.session || (tab && traffic.hasHadInput(tab)) ? secret?.kind : undefined,
    };
    const verdict = judge.decide(session, [effect]);
    if (verdict.decision === 'allow') {
      if (verdict.risk === 'high') judge.record(session, 'page.request', verdict, 'ok');
      return 'send';
    }
    if (verdict.rule === 'request.aside') {
      judge.record(session, 'page.request', verdict, 'denied');
      return 'drop';
    }
    void traffic.holds.add({
      session,
      request: effect,
      verdict,
      navigates,
      moot: tab?.tenure.signal,
      send: () => {
        if (navigates) traffic.leaveDocument(navigates);
        return this.#release(paused);
      },
      drop: () => this.#drop(paused),
    });
    return 'held';
  }

  async #release({ requestId }: Paused): Promise<void> {
    const answered = deferred<void>();
    this.#awaitingResponse.set(requestId, answered.resolve);
    try {
      await this.#parts.cdp.send('Fetch.continueRequest', { requestId, interceptResponse: true }).catch(() => {
        throw new Failure('changed', 'The page gave it up before the owner approved it.');
      });
      await within(responseMs, answered.promise, () => {});
    } finally {
      this.#awaitingResponse.delete(requestId);
    }
  }

  /** `Aborted` leaves the current page in place, where other reasons show an error page. */
  #drop({ requestId }: Paused): void {
    // It fails only if the request is already gone.
    this.#parts.cdp.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' }).catch(() => {});
  }
}

export async function guardRequests(parts: GuardParts): Promise<void> {
  const guard = new RequestGuard(parts);
  parts.traffic.register(parts.cdp, guard);
  await guard.pauseEvery(parts.traffic.concernsEveryRequest);
  // Not awaited, since the extension loads meanwhile. Each navigation waits for it, and fails if it fails.
  guard.sync().catch(() => {});
}
