import type { Socket } from 'node:net';
import { Emitter } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { OwnerState } from '../../protocol/owner.ts';
import type { LiveConfig } from '../config/live.ts';
import { findBrowser, hasDisplay } from '../install/find-browser.ts';
import { Session, type Sessions } from '../sessions.ts';
import { AgentTab, type Connection } from './agent-tab.ts';
import { type LocalBrowser, type LocalParts, startLocalBrowser } from './local.ts';
import type { TabRecord } from './tabs.ts';

const maxTabsPerAgent = 50;

type Preparer = (tab: AgentTab) => Promise<void> | void;

interface BrowserParts extends LocalParts {
  config: LiveConfig;
  sessions: Sessions;
  headless: boolean;
}

/** Starts the dedicated browser when a call first needs it, and gives each agent its own tabs. */
export class Browser {
  readonly changed = new Emitter();
  readonly #parts: BrowserParts;
  readonly #firstTab = new WeakMap<Session, Promise<unknown>>();
  readonly #preparers: Preparer[] = [];
  readonly #prepared = new WeakMap<TabRecord, Promise<unknown>>();
  #local: LocalBrowser | undefined;

  constructor(parts: BrowserParts) {
    this.#parts = parts;
    parts.sessions.changed.on(() => this.#closeAbandonedTabs());
  }

  get state(): OwnerState['browser'] {
    if (!this.#local) return 'stopped';
    return this.#local.headless ? 'headless' : 'visible';
  }

  /** Calls `prepare` for each tab that comes to an agent. A tab that the agent opens waits for it before it loads. */
  onAgentTab(prepare: Preparer): void {
    this.#preparers.push(prepare);
  }

  acceptRelay(socket: Socket): void {
    if (this.#local) this.#local.driver.accept(socket);
    else socket.destroy();
  }

  tabsOf(session: Session): AgentTab[] {
    const local = this.#local;
    return local ? local.tabs.of(session).map((record) => new AgentTab(local, session, record)) : [];
  }

  visiting(session: Session): string[] {
    return this.#local?.visits.origins(session) ?? [];
  }

  async currentTab(session: Session): Promise<AgentTab> {
    const tab = this.tabsOf(session).find(({ isCurrent }) => isCurrent);
    if (!tab) throw new Failure('no_page', 'You have no page open. Start with browser_navigate.');
    return tab;
  }

  /** The agent's current tab, or a new one if it has none or asks for a `fresh` one. */
  async openTab(session: Session, fresh: boolean): Promise<AgentTab> {
    const local = await this.#start();
    await this.#firstTab.get(session)?.catch(() => {});
    const current = local.tabs.current(session);
    if (current && !fresh) return new AgentTab(local, session, current);
    if (local.tabs.of(session).length >= maxTabsPerAgent) {
      throw new Failure('limit', `You have ${maxTabsPerAgent} tabs open. Close some first.`);
    }
    const opening = local.tabs.open(session);
    this.#firstTab.set(session, opening);
    const record = await opening;
    await this.#prepared.get(record);
    this.#closeAbandonedTabs();
    return new AgentTab(local, session, record);
  }

  async openForOwner(): Promise<void> {
    const { tabs, headless } = await this.#start();
    if (!headless && !tabs.all.some(({ holder }) => holder === 'owner')) await tabs.open('owner');
  }

  /** Makes sure that there is a window in which the owner can answer. False if there can be none. */
  async showWindow(): Promise<boolean> {
    if (this.#local?.headless ?? this.#isHeadless()) return false;
    const { tabs, driver } = await this.#start();
    if (tabs.all.length === 0) await tabs.open('owner');
    // The extension opens the popup only in a window that already has the keyboard.
    driver.call('openPopup', {}).catch((error: unknown) => this.#parts.log.debug({ err: error }, 'no popup'));
    return true;
  }

  async close(): Promise<void> {
    await this.#local?.close();
  }

  #isHeadless(): boolean {
    return this.#parts.headless || this.#parts.config.current.browser.headless || !hasDisplay();
  }

  async #start(): Promise<LocalBrowser> {
    if (!this.#local) {
      this.#local = startLocalBrowser(findBrowser(this.#parts.config.current), this.#isHeadless(), this.#parts);
      this.#watch(this.#local);
      void this.#local.exited.then((cause) => {
        this.#parts.log.info(cause.message);
        this.#local = undefined;
        this.changed.emit();
      });
      this.changed.emit();
    }
    const local = this.#local;
    await local.ready;
    return local;
  }

  #watch(connection: Connection): void {
    connection.tabs.acquired.on(({ tab, session }) => {
      const work = Promise.all(this.#preparers.map(async (prepare) => prepare(new AgentTab(connection, session, tab))));
      this.#prepared.set(
        tab,
        work.catch((error: unknown) => this.#parts.log.warn({ err: error }, 'a tab could not be prepared')),
      );
    });
  }

  #closeAbandonedTabs(): void {
    const tabs = this.#local?.tabs;
    for (const tab of tabs?.all ?? []) {
      if (tab.holder instanceof Session && tab.holder.ended.aborted) tabs?.close(tab).catch(() => {});
    }
  }
}
