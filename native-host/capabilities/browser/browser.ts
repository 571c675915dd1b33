import type { Socket } from 'node:net';
import pLimit, { type LimitFunction } from 'p-limit';
import { Emitter } from '../../../protocol/async.ts';
import { Failure } from '../../../protocol/errors.ts';
import type { OwnerState } from '../../../protocol/owner.ts';
import { Session } from '../../kernel/sessions.ts';
import { AgentTab, type Connection } from './agent-tab.ts';
import { Downloads } from './downloads.ts';
import { acceptRelay } from './extension-link.ts';
import { trustCertificates } from './launch/certificates.ts';
import { hasDisplay } from './launch/find-browser.ts';
import { freeProfile } from './launch/leftover.ts';
import { defaultProfile, inProfile } from './launch/profiles.ts';
import { sealedBrowser } from './launch/seal.ts';
import type { LocalBrowser } from './local.ts';
import { startLocalBrowser } from './local.ts';
import type { BrowserParts } from './parts.ts';
import { BrowserPool, type Running } from './pool.ts';
import { addressOf } from './provider-store.ts';
import { SealedPages } from './sealed-pages.ts';
import { isOwners, maxTabsPerAgent, type TabRecord } from './tabs.ts';
import type { Visits } from './visits.ts';

type Preparer = (tab: AgentTab) => Promise<void> | void;

const profileOf = ({ options }: Session): string => options.profile ?? defaultProfile;

/** Starts a browser when a call first needs it, and gives each agent its own tabs. */
export class Browser {
  readonly changed = new Emitter();
  /** The dedicated browsers on this machine, by the name of their profile. */
  readonly local: BrowserPool<string, LocalBrowser>;
  readonly downloads: Downloads;
  readonly sealed: SealedPages;
  readonly #headless: boolean;
  readonly #remote: BrowserPool<Session, Running>;
  readonly #parts: BrowserParts;
  readonly #preparers: Preparer[] = [];
  readonly #prepared = new WeakMap<TabRecord, Promise<unknown>>();
  readonly #windowTurns = pLimit(1);
  readonly #opening = new WeakMap<Session, LimitFunction>();

  constructor(parts: BrowserParts, headless: boolean) {
    const { kernel } = parts;
    this.#headless = headless;
    this.downloads = new Downloads(parts.home.downloads, kernel);
    this.sealed = new SealedPages(kernel);
    this.#parts = parts;
    this.local = new BrowserPool(async (profile) => {
      const home = inProfile(parts.home, profile);
      const path = sealedBrowser(home, kernel.configFor());
      await freeProfile(home);
      trustCertificates(home, kernel.configFor());
      return startLocalBrowser(path, this.#isHeadless(), { ...parts, home }, this.downloads);
    });
    this.#remote = new BrowserPool(async (session) => {
      const address = addressOf(parts.home, kernel.configFor(), session.options.provider ?? '');
      return (await import('./remote.ts')).startRemoteBrowser(address, session, parts);
    });
    for (const pool of [this.local, this.#remote]) pool.started.on((browser) => this.#watch(browser));
    kernel.changed.on(() => this.#leaveProviders());
    this.local.changed.on(() => this.changed.emit());
    kernel.sessions.changed.on(() => this.#clearAbandonedTabs());
  }

  get running(): Running[] {
    return [...this.local.all, ...this.#remote.all];
  }

  get state(): OwnerState['browser'] {
    const { all } = this.local;
    if (all.length === 0) return 'stopped';
    return all.every(({ headless }) => headless) ? 'headless' : 'visible';
  }

  get ownerHasTab(): boolean {
    return this.local.all.some(({ headless, tabs }) => !headless && tabs.all.some(isOwners));
  }

  /** Calls `prepare` for each tab that comes to an agent. A tab that the agent opens waits for it before it loads. */
  onAgentTab(prepare: Preparer): void {
    this.#preparers.push(prepare);
  }

  acceptRelay(socket: Socket): void {
    acceptRelay(socket, () => this.local.all.map(({ driver }) => driver));
  }

  /** The agent's browser, if it is running. */
  connectionOf(session: Session): Connection | undefined {
    return session.options.provider ? this.#remote.get(session) : this.local.get(profileOf(session));
  }

  tabsOf(session: Session): AgentTab[] {
    const browser = this.connectionOf(session);
    return browser ? browser.tabs.of(session).map((record) => this.#agentTab(browser, session, record)) : [];
  }

  visitsOf(session: Session): ReturnType<Visits['of']> {
    return this.connectionOf(session)?.visits.of(session) ?? { visiting: [], arriving: [] };
  }

  tabInUse(session: Session): AgentTab | undefined {
    return this.tabsOf(session).find(({ isCurrent }) => isCurrent);
  }

  async currentTab(session: Session): Promise<AgentTab> {
    const tab = this.tabInUse(session);
    if (!tab) throw new Failure('no_page', 'You have no page open. Start with browser_navigate.');
    return tab;
  }

  /** The agent's current tab, or a new one if it has none or asks for a `fresh` one. */
  openTab(session: Session, fresh: boolean): Promise<AgentTab> {
    // One agent's calls take turns here, so that two at once agree on its first tab.
    const queue = this.#opening.get(session) ?? pLimit(1);
    this.#opening.set(session, queue);
    return queue(() => this.#openTab(session, fresh));
  }

  async openForOwner(): Promise<void> {
    const { cdp, tabs, headless } = await this.local.reach(defaultProfile);
    if (!headless && !tabs.all.some(({ holder }) => holder === 'owner')) {
      const { id } = await tabs.open('owner');
      await cdp.send('Target.activateTarget', { targetId: id });
    }
  }

  /** Makes sure that there is a window in which the owner can answer, behind theirs. False if there can be none. */
  async showWindow(): Promise<boolean> {
    const visible = this.local.all.find(({ headless }) => !headless);
    if (!visible && (this.local.get(defaultProfile) || this.#isHeadless())) return false;
    const { tabs, ready } = visible ?? (await this.local.reach(defaultProfile));
    await ready;
    await this.#windowTurns(() => (tabs.all.length === 0 ? tabs.open('owner') : undefined));
    return true;
  }

  async close(): Promise<void> {
    await Promise.all([this.local.closeAll(), this.#remote.closeAll()]);
  }

  #agentTab(browser: Connection, session: Session, record: TabRecord): AgentTab {
    return new AgentTab(browser, session, record, (tab) => this.sealed.valuesFor(tab));
  }

  #isHeadless(): boolean {
    return this.#headless || this.#parts.kernel.configFor().browser.headless || !hasDisplay();
  }

  async #openTab(session: Session, fresh: boolean): Promise<AgentTab> {
    const browser = await (session.options.provider
      ? this.#remote.reach(session)
      : this.local.reach(profileOf(session)));
    const current = browser.tabs.current(session);
    if (current && !fresh) return this.#agentTab(browser, session, current);
    if (browser.tabs.of(session).length >= maxTabsPerAgent) {
      throw new Failure('limit', `You have ${maxTabsPerAgent} tabs open. Close some first.`);
    }
    const record = await browser.tabs.open(session);
    await this.#prepared.get(record);
    return this.#agentTab(browser, session, record);
  }

  #watch(browser: Running): void {
    const { log } = this.#parts;
    void browser.exited.then((cause) => log.info(cause.message));
    browser.tabs.acquired.on(({ tab, session }) => {
      if (session.ended.aborted) return this.#clearAbandonedTabs();
      const work = Promise.all(this.#preparers.map(async (prepare) => prepare(this.#agentTab(browser, session, tab))));
      this.#prepared.set(
        tab,
        work.catch((error: unknown) => log.warn({ err: error }, 'a tab could not be prepared')),
      );
    });
  }

  #leaveProviders(): void {
    const { providers } = this.#parts.kernel.config.lastGood;
    for (const session of this.#remote.keys) {
      if (session.ended.aborted || !providers[session.options.provider ?? '']) void this.#remote.close(session);
    }
  }

  #clearAbandonedTabs(): void {
    for (const { tabs, driver, headless } of this.local.all) {
      for (const tab of tabs.all) {
        if (!(tab.holder instanceof Session && tab.holder.ended.aborted)) continue;
        if (tab.lent) tabs.hand(tab, 'owner');
        else if (headless) tabs.close(tab).catch(() => {});
        else
          void Promise.allSettled([driver.call('keepPanel', { tab: tab.id })]).then(() =>
            tabs.close(tab).catch(() => {}),
          );
      }
    }
  }
}
