import { abortFailure, deferred, throwIfAborted } from '../../../protocol/async.ts';
import type { Cdp } from '../../../protocol/cdp.ts';
import type { DriverContract } from '../../../protocol/driver.ts';
import { Failure, outcomeUnknown } from '../../../protocol/errors.ts';
import type { Caller, Params, Result } from '../../../protocol/rpc.ts';
import type { SealedValue } from '../../../protocol/secrets.ts';
import type { Session } from '../../kernel/sessions.ts';
import type { AgentWindows } from './agent-windows.ts';
import { type Driven, TabClosed, type TabRecord, type Tabs } from './tabs.ts';
import type { Visits } from './visits.ts';

/** A running browser, as the tools need it. */
export interface Connection {
  /** The browser's own DevTools connection. */
  cdp: Cdp;
  driver: Caller<DriverContract>;
  tabs: Tabs;
  visits: Visits;
  /** Where windows are on the owner's screen. */
  windows?: AgentWindows | undefined;
}

/** The driver's methods that leave the page as it is. Any other, if it is cut short, has an unknown outcome. */
const onlyLooks: readonly string[] = ['inspect', 'previousUrl', 'snapshot', 'read', 'find', 'screenshot', 'waitFor'];

/** Those that can bring a tab or a dialog to the front. */
const mayRaise: readonly string[] = ['navigate', 'back', 'act', 'upload', 'show'];

/** A tab in the hands of one agent. It is the only way from a tool to the driver. */
export class AgentTab {
  readonly connection: Connection;
  readonly record: TabRecord;
  readonly session: Session;
  /** Aborts when the tab closes or leaves this agent. */
  readonly released: AbortSignal;

  readonly #sealedValues: (tab: AgentTab) => SealedValue[];

  constructor(
    connection: Connection,
    session: Session,
    record: TabRecord,
    sealedValues: (tab: AgentTab) => SealedValue[],
  ) {
    this.#sealedValues = sealedValues;
    this.connection = connection;
    this.session = session;
    this.record = record;
    this.released = record.ownership.signal;
  }

  get url(): string {
    return this.record.url;
  }

  get isCurrent(): boolean {
    return this.connection.tabs.current(this.session) === this.record;
  }

  async drive<M extends keyof DriverContract>(
    method: M,
    params: Omit<Params<DriverContract, M>, 'tab'>,
    signal: AbortSignal,
  ): Promise<Result<DriverContract, M>> {
    const { windows } = this.connection;
    if (windows && !this.released.aborted && mayRaise.includes(method)) await windows.beforeAction(this.record);
    throwIfAborted(this.released);
    if (this.record.holder !== this.session) throw new Failure('denied', 'That tab is no longer yours.');
    // TypeScript cannot see that this puts back the one key that was omitted.
    const inTab = { ...params, tab: this.record.id, sealed: this.#sealedValues(this) } as Params<DriverContract, M>;
    const ended = deferred<void>();
    const driven = { tab: this.record, session: this.session, method, params: inTab, ended: ended.promise };
    this.connection.tabs.driven.emit(driven as Driven);
    try {
      return await this.connection.driver.call(method, inTab, signal).finally(ended.resolve);
    } catch (error) {
      const cause = signal.aborted ? undefined : await this.#interruption(error);
      if (!cause) throw error;
      throw onlyLooks.includes(method) ? cause : outcomeUnknown(cause);
    }
  }

  /** Runs an action that is meant to lead to `url`. It fails if the guard stops it on the way. */
  async goingTo<T>(url: string | undefined, { approved }: { approved: boolean }, act: () => Promise<T>): Promise<T> {
    if (url === undefined) return act();
    const { blocked } = this.record;
    const [done] = await Promise.allSettled([approved ? this.connection.visits.during(this.session, url, act) : act()]);
    if (this.record.blocked !== blocked)
      throw new Failure('denied', 'The address led on to a site that is not allowed.');
    if (done.status === 'rejected') throw done.reason;
    return done.value;
  }

  async select(signal: AbortSignal): Promise<void> {
    await this.drive('show', {}, signal);
    this.connection.tabs.select(this.session, this.record);
  }

  close(): Promise<void> {
    return this.connection.tabs.close(this.record);
  }

  /** What cut a call short, if something did. The driver sees only symptoms of a crash; the browser knows the cause. */
  async #interruption(error: unknown): Promise<Failure | undefined> {
    const ended = await this.connection.cdp.send('Browser.getVersion').then(() => undefined, Failure.from);
    if (ended) return ended;
    if (this.released.aborted && !(this.released.reason instanceof TabClosed)) return abortFailure(this.released);
    return error instanceof Failure && error.code === 'disconnected' ? error : undefined;
  }
}
