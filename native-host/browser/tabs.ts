import type { Protocol } from 'devtools-protocol';
import { Emitter } from '../../protocol/async.ts';
import type { Cdp } from '../../protocol/cdp.ts';
import { Failure } from '../../protocol/errors.ts';
import { Session } from '../sessions.ts';

export interface TabRecord {
  id: string;
  url: string;
  /** Undefined while it is not known who opened the tab. Such a tab is guarded like an agent's. */
  holder: Session | 'owner' | undefined;
  /** Aborts, with the cause, when the tab closes or leaves its present holder. */
  tenure: AbortController;
  /** How many of its navigations the guard has stopped. */
  blocked?: number;
}

/** No page and no agent can open this address, so a tab that starts there was opened by hand. */
const isNewTabPage = (url: string): boolean => /^(?:chrome|edge|brave):\/\/new-?tab/.test(url);

/** Who holds each tab of one browser. A tab opened by another goes to the holder of that one. */
export class Tabs {
  readonly changed = new Emitter();
  /** A tab has come to an agent: opened by it or by one of its pages, or handed over. */
  readonly acquired = new Emitter<{ tab: TabRecord; session: Session }>();
  readonly #cdp: Cdp;
  readonly #openerOf: (tab: string) => Promise<string | null>;
  readonly #all = new Map<string, TabRecord>();
  readonly #current = new WeakMap<Session, TabRecord>();

  constructor(cdp: Cdp, openerOf: (tab: string) => Promise<string | null>) {
    this.#cdp = cdp;
    this.#openerOf = openerOf;
    cdp.on('Target.targetCreated', ({ targetInfo }) => this.#update(targetInfo));
    cdp.on(
      'Target.targetInfoChanged',
      ({ targetInfo }) => this.#all.has(targetInfo.targetId) && this.#update(targetInfo),
    );
    cdp.on('Target.targetDestroyed', ({ targetId }) => this.#forget(targetId));
  }

  get all(): TabRecord[] {
    return [...this.#all.values()];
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

  /** Each tab gets a window, since background tabs lose clicks. An agent's window does not take the keyboard. */
  async open(holder: Session | 'owner'): Promise<TabRecord> {
    const url = 'about:blank';
    const { targetId } = await this.#cdp.send('Target.createTarget', {
      url,
      newWindow: true,
      background: holder !== 'owner',
    });
    const tab = this.#all.get(targetId) ?? { id: targetId, url, holder, tenure: new AbortController() };
    this.#all.set(targetId, tab);
    this.#assign(tab, holder);
    if (holder !== 'owner') this.select(holder, tab);
    this.changed.emit();
    return tab;
  }

  async close({ id }: TabRecord): Promise<void> {
    await this.#cdp.send('Target.closeTarget', { targetId: id });
    this.#forget(id);
  }

  /** The tab whose top frame this is. Undefined for an inner frame. */
  async withTopFrame(frameId: string): Promise<TabRecord | undefined> {
    // The browser reports a new tab before the tab's first request.
    const tab = this.#all.get(frameId);
    if (tab && !tab.holder) this.#inherit(tab, await this.#openerOf(tab.id));
    return tab;
  }

  #forget(id: string): void {
    this.#all.get(id)?.tenure.abort(new Failure('no_page', 'The tab has closed.'));
    if (this.#all.delete(id)) this.changed.emit();
  }

  #assign(tab: TabRecord, holder: TabRecord['holder']): void {
    tab.holder = holder;
    if (holder instanceof Session) this.acquired.emit({ tab, session: holder });
  }

  #update({ targetId: id, type, url, openerId }: Protocol.Target.TargetInfo): void {
    if (type !== 'page') return;
    const known = this.#all.get(id);
    const tab = known ?? { id, url, holder: isNewTabPage(url) ? 'owner' : undefined, tenure: new AbortController() };
    this.#all.set(id, Object.assign(tab, { url }));
    if (!known) this.#inherit(tab, openerId);
    this.changed.emit();
  }

  #inherit(tab: TabRecord, openerId: string | null | undefined): void {
    if (tab.holder || !openerId) return;
    const opener = this.#all.get(openerId);
    const holder = opener?.holder;
    this.#assign(tab, holder);
    if (holder instanceof Session) {
      holder.notify(`The page opened tab ${this.of(holder).indexOf(tab)}. Select it with browser_tabs.`);
    }
  }
}
