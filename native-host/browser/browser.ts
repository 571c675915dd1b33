import type { Socket } from 'node:net';
import { Emitter } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { OwnerState } from '../../protocol/owner.ts';
import { sealedBrowser } from '../config/launch-seal.ts';
import type { LiveConfig } from '../config/live.ts';
import { hasDisplay } from '../install/find-browser.ts';
import { defaultProfile, inProfile } from '../install/profiles.ts';
import { addressOf } from '../providers/store.ts';
import { Session, type Sessions } from '../sessions.ts';
import { AgentTab, type Connection } from './agent-tab.ts';
import { acceptRelay } from './extension-link.ts';
import { Fleet, type Running } from './fleet.ts';
import { freeProfile } from './leftover.ts';
import { type LocalBrowser, type LocalParts, startLocalBrowser } from './local.ts';
import { maxTabsPerAgent, type TabRecord } from './tabs.ts';

type Preparer = (tab: AgentTab) => Promise<void> | void;

interface BrowserParts extends LocalParts {
  config: LiveConfig;
  sessions: Sessions;
  headless: boolean;
}

const profileOf = ({ options }: Session): string => options.profile ?? defaultProfile;

/** Starts a browser when a call first needs it, and gives each agent its own tabs. */
export class Browser {
  readonly changed = new Emitter();
  /** The dedicated browsers on this machine, by the name of their profile. */
  readonly local: Fleet<string, LocalBrowser>;
  readonly #remote: Fleet<Session, Running>;
  readonly #parts: BrowserParts;
  readonly #preparers: Preparer[] = [];
  readonly #prepared = new WeakMap<TabRecord, Promise<unknown>>();
  readonly #opening = new WeakMap<Session, Promise<unknown>>();

  constructor(parts: BrowserParts) {
    this.#parts = parts;
    this.local = new Fleet(async (profile) => {
      const home = inProfile(parts.home, profile);
      const path = sealedBrowser(home, parts.config.current);
      await freeProfile(home);
      return startLocalBrowser(path, this.#isHeadless(), { ...parts, home });
    });
    this.#remote = new Fleet(async (session) => {
      const address = addressOf(parts.home, parts.config.current, session.options.provider ?? '');
      return (await import('../providers/remote.ts')).startRemoteBrowser(address, session, parts);
    });
    for (const fleet of [this.local, this.#remote]) fleet.started.on((browser) => this.#watch(browser));
    for (const source of [parts.sessions, parts.config]) source.changed.on(() => this.#leaveProviders());
    this.local.changed.on(() => this.changed.emit());
    parts.sessions.changed.on(() => this.#clearAbandonedTabs());
  }

  get state(): OwnerState['browser'] {
    const { all } = this.local;
    if (all.length === 0) return 'stopped';
    return all.every(({ headless }) => headless) ? 'headless' : 'visible';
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
    return browser ? browser.tabs.of(session).map((record) => new AgentTab(browser, session, record)) : [];
  }

  visiting(session: Session): string[] {
    return this.connectionOf(session)?.visits.origins(session) ?? [];
  }

  async currentTab(session: Session): Promise<AgentTab> {
    const tab = this.tabsOf(session).find(({ isCurrent }) => isCurrent);
    if (!tab) throw new Failure('no_page', 'You have no page open. Start with browser_navigate.');
    return tab;
  }

  /** The agent's current tab, or a new one if it has none or asks for a `fresh` one. */
  openTab(session: Session, fresh: boolean): Promise<AgentTab> {
    // One agent's calls take turns here, so that two at once agree on its first tab.
    const open = (): Promise<AgentTab> => this.#openTab(session, fresh);
    const opening = (this.#opening.get(session) ?? Promise.resolve()).then(open, open);
    this.#opening.set(session, opening);
    return opening;
  }

  async openForOwner(): Promise<void> {
    const { tabs, headless } = await this.local.reach(defaultProfile);
    if (!headless && !tabs.all.some(({ holder }) => holder === 'owner')) await tabs.open('owner');
  }

  /** Makes sure that there is a window in which the owner can answer. False if there can be none. */
  async showWindow(): Promise<boolean> {
    const visible = this.local.all.find(({ headless }) => !headless);
    if (!visible && (this.local.get(defaultProfile) || this.#isHeadless())) return false;
    const { tabs, driver, ready } = visible ?? (await this.local.reach(defaultProfile));
    await ready;
    if (tabs.all.length === 0) await tabs.open('owner');
    // The extension opens the popup only in a window that already has the keyboard.
    driver.call('openPopup', {}).catch((error: unknown) => this.#parts.log.debug({ err: error }, 'no popup'));
    return true;
  }

  async close(): Promise<void> {
    await Promise.all([this.local.closeAll(), this.#remote.closeAll()]);
  }

  #isHeadless(): boolean {
    return this.#parts.headless || this.#parts.config.current.browser.headless || !hasDisplay();
  }

  async #openTab(session: Session, fresh: boolean): Promise<AgentTab> {
    const browser = await (session.options.provider
      ? this.#remote.reach(session)
      : this.local.reach(profileOf(session)));
    const current = browser.tabs.current(session);
    if (current && !fresh) return new AgentTab(browser, session, current);
    if (browser.tabs.of(session).length >= maxTabsPerAgent) {
      throw new Failure('limit', `You have ${maxTabsPerAgent} tabs open. Close some first.`);
    }
    const record = await browser.tabs.open(session);
    await this.#prepared.get(record);
    return new AgentTab(browser, session, record);
  }

  #watch(browser: Running): void {
    const { log } = this.#parts;
    void browser.exited.then((cause) => log.info(cause.message));
    browser.tabs.acquired.on(({ tab, session }) => {
      if (session.ended.aborted) return this.#clearAbandonedTabs();
      const work = Promise.all(this.#preparers.map(async (prepare) => prepare(new AgentTab(browser, session, tab))));
      this.#prepared.set(
        tab,
        work.catch((error: unknown) => log.warn({ err: error }, 'a tab could not be prepared')),
      );
    });
  }

  #leaveProviders(): void {
    const { providers } = this.#parts.config.lastGood;
    for (const session of this.#remote.keys) {
      if (session.ended.aborted || !providers[session.options.provider ?? '']) void this.#remote.close(session);
    }
  }

  #clearAbandonedTabs(): void {
    for (const { tabs } of this.local.all) {
      for (const tab of tabs.all) {
        if (!(tab.holder instanceof Session && tab.holder.ended.aborted)) continue;
        if (tab.lent) tabs.hand(tab, 'owner');
        else tabs.close(tab).catch(() => {});
      }
    }
  }
}
