import { setMaxListeners } from 'node:events';
import type { Protocol } from 'devtools-protocol';
import { Emitter } from '../../../protocol/async.ts';
import type { Cdp } from '../../../protocol/cdp.ts';
import type { DriverContract } from '../../../protocol/driver.ts';
import { Failure } from '../../../protocol/errors.ts';
import type { Params } from '../../../protocol/rpc.ts';
import { clip, webOrigin } from '../../../protocol/text.ts';
import { untrusted } from '../../../protocol/untrusted.ts';
import type { Part } from '../../base/parts.ts';
import { Session } from '../../kernel/sessions.ts';

export const maxTabsPerAgent = 50;
/** By then a new page has usually named itself. */
const titleMs = 1000;
const restoreMs = 5000;

type Holder = Session | 'owner';

export interface TabRecord {
  id: string;
  url: string;
  title: string;
  /** Undefined while it is not known who opened the tab. Such a tab is guarded like an agent's. */
  holder: Holder | undefined;
  /** Aborts, with the cause, when the tab closes or leaves its present holder. */
  ownership: AbortController;
  /** The owner opened it, so it goes back to the owner when its agent leaves. */
  lent?: boolean;
  /** How many of its navigations the guard has stopped. */
  blocked?: number;
}

/** A call to the driver that is about to be made. */
export type Driven = { tab: TabRecord; session: Session; ended: Promise<unknown> } & {
  [M in keyof DriverContract]: { method: M; params: Params<DriverContract, M> };
}[keyof DriverContract];

/** What differs between browsers in telling whose a tab is. */
export interface TabSource {
  /** The holder of a tab that has just appeared, where that does not depend on its opener. */
  holderOf(target: Protocol.Target.TargetInfo): Holder | undefined;
  /** For a tab that DevTools reports without an opener. */
  openerOf?(tab: string): Promise<string | null>;
  /** Where windows are on the owner's screen: opens one behind the others, and gives its tab. */
  openWindow?(): Promise<string>;
  browserContextId?: string;
}

/** The end of a ownership that needs no explaining. */
export class TabClosed extends Failure {
  constructor() {
    super('no_page', 'The tab has closed.');
  }
}

/** Whether the tab is no agent's. The blank ones that Chaperone opens do not count. */
export const isOwners = ({ holder, url }: TabRecord): boolean =>
  !(holder instanceof Session) && url !== '' && !url.startsWith('about:blank');

function newOwnership(): AbortController {
  const ownership = new AbortController();
  setMaxListeners(0, ownership.signal);
  return ownership;
}

const addresses = (tabs: TabRecord[]): Part[] =>
  tabs.flatMap(({ url }) => (url ? untrusted('browser', clip(url, 300)) : []));

/** Who holds each tab of one browser. A tab opened by another goes to the holder of that one. */
export class Tabs {
  readonly changed = new Emitter();
  /** A tab has come to an agent: opened by it or by one of its pages, or handed over. */
  readonly acquired = new Emitter<{ tab: TabRecord; session: Session }>();
  /** A tab has left an agent and is still open. */
  readonly taken = new Emitter<TabRecord>();
  readonly driven = new Emitter<Driven>();
  readonly #cdp: Cdp;
  readonly #source: TabSource;
  readonly #all = new Map<string, TabRecord>();
  /** The addresses of the latest tabs to close. A first new window brings those of the last window back with it. */
  #closed: string[] = [];
  #restoringUntil = 0;
  readonly #current = new WeakMap<Session, TabRecord>();

  constructor(cdp: Cdp, source: TabSource) {
    this.#cdp = cdp;
    this.#source = source;
    cdp.on('Target.targetCreated', ({ targetInfo }) => this.#add(targetInfo));
    cdp.on('Target.targetInfoChanged', ({ targetInfo: { targetId, url, title } }) => {
      const tab = this.#all.get(targetId);
      if (!tab || (tab.url === url && tab.title === title)) return;
      if (tab.url !== url) setTimeout(() => this.#readTitle(tab), titleMs).unref();
      Object.assign(tab, { url, title });
      this.#closeIfRestored(tab);
      this.changed.emit();
    });
    this.driven.on(({ tab, ended }) => void ended.then(() => this.#readTitle(tab)));
    cdp.on('Target.targetCrashed', ({ targetId }) => this.#crashed(targetId));
    cdp.on('Target.targetDestroyed', ({ targetId }) =>
      this.#forget(targetId, new TabClosed(), 'Your current tab closed.'),
    );
  }

  get all(): TabRecord[] {
    return [...this.#all.values()];
  }

  get(id: string): TabRecord | undefined {
    return this.#all.get(id);
  }

  of(session: Session): TabRecord[] {
    return this.all.filter(({ holder }) => holder === session);
  }

  current(session: Session): TabRecord | undefined {
    const own = this.of(session);
    return own.find((tab) => tab === this.#current.get(session)) ?? own.at(-1);
  }

  select(session: Session, tab: TabRecord): void {
    this.#current.set(session, tab);
  }

  /** Each tab gets a window, so that agents can be watched side by side. It does not take the keyboard. */
  async open(holder: Holder): Promise<TabRecord> {
    const url = 'about:blank';
    if (this.#all.size === 0 && this.#source.openWindow) this.#restoringUntil = Date.now() + restoreMs;
    const { openWindow, browserContextId } = this.#source;
    const target = { url, newWindow: true, background: true, browserContextId };
    const id = await (openWindow?.() ?? this.#cdp.send('Target.createTarget', target).then(({ targetId }) => targetId));
    const tab = this.#all.get(id) ?? { id, url, title: '', holder: undefined, ownership: newOwnership() };
    this.#all.set(id, tab);
    if (tab.holder !== holder) this.#assign(tab, holder);
    if (holder !== 'owner') this.select(holder, tab);
    return tab;
  }

  async close({ id }: TabRecord): Promise<void> {
    const closing = this.#cdp.send('Target.closeTarget', { targetId: id });
    this.#forget(id, new TabClosed());
    await closing;
  }

  /** Moves a tab between the owner and an agent, or between agents. */
  hand(tab: TabRecord, to: Holder): void {
    const from = tab.holder;
    if (from === to) return;
    tab.ownership.abort(new Failure('denied', 'The owner has taken this tab.'));
    tab.ownership = newOwnership();
    if (from instanceof Session) this.taken.emit(tab);
    tab.lent ??= !(from instanceof Session);
    this.#assign(tab, to);
    if (from instanceof Session) this.#tellLoss(from, tab, 'The owner has taken one of your tabs.');
    if (to === 'owner') return;
    this.select(to, tab);
    to.notify('The owner has handed you a tab. It is now your current one.', ...addresses([tab]));
  }

  /** The browser has gone, and every tab with it. */
  end(cause: Failure): void {
    for (const holder of new Set(this.all.map((tab) => tab.holder))) {
      if (!(holder instanceof Session)) continue;
      holder.notify(`${cause.message} These tabs of yours were lost:`, ...addresses(this.of(holder)));
    }
    for (const { id } of this.all) this.#forget(id, cause);
  }

  /** The tab whose top frame this is. Undefined for an inner frame. */
  async withTopFrame(frameId: string): Promise<TabRecord | undefined> {
    // The browser reports a new tab before the tab's first request.
    const tab = this.#all.get(frameId);
    if (tab && !tab.holder) this.#inherit(tab, await this.#source.openerOf?.(tab.id));
    return tab;
  }

  /** DevTools reports a new address, but not a new title. */
  #readTitle(tab: TabRecord): void {
    const note = ({ targetInfo: { title } }: Protocol.Target.GetTargetInfoResponse): void => {
      if (tab.title === title) return;
      tab.title = title;
      this.changed.emit();
    };
    this.#cdp.send('Target.getTargetInfo', { targetId: tab.id }).then(note, () => {});
  }

  #add(target: Protocol.Target.TargetInfo): void {
    const { targetId: id, type, url, title, openerId } = target;
    if (type !== 'page' || this.#all.has(id)) return;
    const tab: TabRecord = { id, url, title, holder: undefined, ownership: newOwnership() };
    this.#all.set(id, tab);
    this.#inherit(tab, openerId);
    if (!tab.holder) this.#assign(tab, this.#source.holderOf(target));
    this.#closeIfRestored(tab);
  }

  /** Nobody asked for it, and as a tab of no agent's it would keep the browser open. */
  #closeIfRestored(tab: TabRecord): void {
    if (tab.holder || Date.now() > this.#restoringUntil || !this.#closed.includes(tab.url)) return;
    this.close(tab).catch(() => {});
  }

  #inherit(tab: TabRecord, openerId: string | null | undefined): void {
    const holder = this.#all.get(openerId ?? '')?.holder;
    if (tab.holder || !holder) return;
    this.#assign(tab, holder);
    if (holder === 'owner') return;
    if (this.of(holder).length > maxTabsPerAgent) {
      holder.notify(`A tab that the page opened was closed: you have ${maxTabsPerAgent} already.`);
      this.close(tab).catch(() => {});
    }
    // By the time of the reply, the tab has an address, or has turned out to be a download or a blocked site.
    holder.notifyLater(() => {
      const index = this.of(holder).indexOf(tab);
      return index < 0
        ? []
        : [`The page opened a new tab, ${index}. Select it with browser_tabs.`, ...addresses([tab])];
    });
  }

  #assign(tab: TabRecord, holder: Holder | undefined): void {
    tab.holder = holder;
    if (holder instanceof Session) this.acquired.emit({ tab, session: holder });
    this.changed.emit();
  }

  /** Loading the page again could send a form twice, so an agent's crashed tab is closed. */
  #crashed(id: string): void {
    const tab = this.#all.get(id);
    if (!(tab?.holder instanceof Session)) return;
    tab.holder.notify('This tab of yours crashed, and was closed:', ...addresses([tab]));
    this.#forget(id, new Failure('no_page', 'The tab crashed.'), 'It was your current tab.');
    this.close(tab).catch(() => {});
  }

  #forget(id: string, cause: Failure, newsIfCurrent?: string): void {
    const tab = this.#all.get(id);
    if (!tab) return;
    this.#all.delete(id);
    if (webOrigin(tab.url)) this.#closed = [...this.#closed.slice(-maxTabsPerAgent), tab.url];
    tab.ownership.abort(cause);
    const { holder } = tab;
    if (newsIfCurrent && holder instanceof Session && this.#current.get(holder) === tab) {
      this.#tellLoss(holder, tab, newsIfCurrent);
    }
    this.changed.emit();
  }

  /** The agent's next call may go to another tab than it expects, so it is told which. */
  #tellLoss(session: Session, lost: TabRecord, news: string): void {
    const next = this.#current.get(session) === lost ? this.current(session) : undefined;
    session.notify(news);
    if (!next) return;
    this.select(session, next);
    session.notify(`Tab ${this.of(session).indexOf(next)} is now current.`, ...addresses([next]));
  }
}
