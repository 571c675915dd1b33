import { type Deferred, deferred, Emitter, orAbort, within } from '../../../protocol/async.ts';
import { Failure } from '../../../protocol/errors.ts';
import type { HelpRequest, TabView } from '../../../protocol/handover.ts';
import { clip, webOrigin } from '../../../protocol/text.ts';
import { Session, type Sessions } from '../../kernel/sessions.ts';
import type { Browser } from './browser.ts';
import type { LocalBrowser } from './local.ts';
import type { TabRecord } from './tabs.ts';

type Ending = 'done' | 'declined' | 'closed';

interface Asked {
  tab: TabRecord;
  reason: string;
  ending: Deferred<Ending>;
  ended: boolean;
}

/**
 * Tabs that change hands between the owner and the agents. An agent that asks for help keeps its tab, and so the site
 * list stays in force there, until the owner takes it: otherwise asking would be a way out of the list.
 */
export class Handovers {
  readonly changed = new Emitter();
  readonly #browser: Browser;
  readonly #sessions: Sessions;
  readonly #asked = new Map<Session, Asked>();

  constructor(browser: Browser, sessions: Sessions) {
    this.#browser = browser;
    this.#sessions = sessions;
    browser.local.started.on(({ tabs }) => tabs.changed.on(() => this.#review()));
    sessions.changed.on(() => this.#review());
  }

  get tabs(): TabView[] {
    const agents = this.#sessions.all;
    return this.#browser.local.all.flatMap((browser) =>
      browser.tabs.all
        .filter(({ url }) => webOrigin(url))
        .map(({ id, url, title, holder }) => ({
          id,
          url: clip(url, 300),
          title: clip(title, 100),
          agent: holder instanceof Session ? holder.id : null,
          takers: agents.filter((agent) => this.#browser.connectionOf(agent) === browser).map((agent) => agent.id),
        })),
    );
  }

  get requests(): HelpRequest[] {
    return [...this.#asked]
      .filter(([, { ended }]) => !ended)
      .map(([session, { tab, reason }]) => ({
        agent: session.id,
        client: session.label,
        tab: tab.id,
        url: clip(tab.url, 300),
        reason,
        taken: tab.holder === 'owner',
      }));
  }

  /** Gives a tab to an agent, or with `null` to the owner. */
  async hand(id: string, agent: string | null): Promise<void> {
    const { browser, tab } = this.#find(id);
    if (agent === null) {
      browser.tabs.hand(tab, 'owner');
      await (browser.windows?.showToOwner(tab) ?? browser.cdp.send('Target.activateTarget', { targetId: id }));
      return;
    }
    const session = this.#sessions.all.find((each) => each.id === agent);
    if (!session || this.#browser.connectionOf(session) !== browser) {
      throw new Failure('not_found', 'That agent has left, or works in another browser.');
    }
    if (!webOrigin(tab.url)) throw new Failure('denied', 'Only a tab that shows a web page can be handed over.');
    browser.tabs.hand(tab, session);
    if (this.#asked.get(session)?.tab === tab) this.#end(session, 'done');
  }

  decline(agent: string): void {
    const session = [...this.#asked.keys()].find(({ id }) => id === agent);
    if (session) this.#end(session, 'declined');
  }

  /** Whether a call with this reason goes on waiting for an earlier one. */
  isAsking(session: Session, reason: string): boolean {
    const asked = this.#asked.get(session);
    return asked !== undefined && (!asked.ended || asked.reason === reason);
  }

  ask(session: Session, tab: TabRecord, reason: string): void {
    this.#asked.set(session, { tab, reason, ending: deferred(), ended: false });
    this.changed.emit();
  }

  /** How the agent's request ended, or undefined if it still stands when the time is up. */
  async wait(session: Session, seconds: number, signal: AbortSignal): Promise<Ending | undefined> {
    const asked = this.#asked.get(session);
    if (!asked) return 'closed';
    try {
      return await within(seconds * 1000, orAbort(asked.ending.promise, signal), () => undefined);
    } finally {
      // Once the owner is at work in the tab, the request is the way to hand it back.
      if (asked.ended || (signal.aborted && asked.tab.holder !== 'owner')) this.#asked.delete(session);
      this.changed.emit();
    }
  }

  #find(id: string): { browser: LocalBrowser; tab: TabRecord } {
    for (const browser of this.#browser.local.all) {
      const tab = browser.tabs.get(id);
      if (tab) return { browser, tab };
    }
    throw new Failure('not_found', 'That tab has closed.');
  }

  #end(session: Session, ending: Ending): void {
    const asked = this.#asked.get(session);
    if (!asked || asked.ended) return;
    asked.ended = true;
    asked.ending.resolve(ending);
    this.changed.emit();
  }

  #review(): void {
    for (const [session, { tab }] of this.#asked) {
      if (session.ended.aborted) this.#asked.delete(session);
      else if (!this.#browser.connectionOf(session)?.tabs.get(tab.id)) this.#end(session, 'closed');
    }
    this.changed.emit();
  }
}
