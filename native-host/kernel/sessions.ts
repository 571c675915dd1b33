import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { AgentState, SessionOptions } from '../../protocol/agent.ts';
import { Emitter } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import { SealedText } from '../../protocol/sealed-text.ts';
import { clip, visibleLine } from '../../protocol/text.ts';
import type { Part } from '../base/parts.ts';
import { Pager } from './pager.ts';
import { Trail } from './trail.ts';

const maxNotices = 20;
const maxUnshown = 100;
const sharedIdleMs = 600_000;

const stoppedFailure = (): Failure =>
  new Failure('denied', 'The owner has ended this agent, and refuses its calls. Stop, and tell the user.');

/** One connected agent. Other modules key their own state on it, and drop that state when `ended` aborts. */
export class Session {
  readonly id = randomBytes(4).toString('hex');
  readonly options: SessionOptions;
  readonly ended: AbortSignal;
  readonly pager = new Pager();
  readonly trail = new Trail();
  /** What the client calls itself. */
  name = 'agent';
  #state: AgentState = 'running';
  #running = new AbortController();
  #notices: (() => Part[])[] = [];
  #dropped = 0;
  #unshown = { values: [] as string[], text: new SealedText([]) };

  constructor(options: SessionOptions, ended: AbortSignal) {
    this.options = options;
    this.ended = ended;
    setMaxListeners(0, ended, this.#running.signal);
  }

  get label(): string {
    return `${this.name} #${this.id}`;
  }

  get state(): AgentState {
    return this.#state;
  }

  /** Aborts, with what to tell the agent, when the owner pauses or stops this agent alone. */
  get untilHalted(): AbortSignal {
    return this.#running.signal;
  }

  /** For `Sessions`, which tells the others. A stop is final. */
  enter(state: AgentState): void {
    if (this.#state === state || this.#state === 'stopped') return;
    this.#state = state;
    if (this.#running.signal.aborted) this.#running = new AbortController();
    setMaxListeners(0, this.#running.signal);
    if (state === 'stopped') this.#running.abort(stoppedFailure());
    if (state === 'paused') this.#running.abort(new Failure('paused', 'The owner has paused you. Try again later.'));
  }

  /** Values that its commands may have come by, and that it was not meant to see. The latest are kept. */
  keepFromReplies(more: string[]): void {
    const values = [...new Set([...more, ...this.#unshown.values])].slice(0, maxUnshown);
    this.#unshown = { values, text: new SealedText(values) };
  }

  hide(text: string): string {
    return this.#unshown.text.hide(text);
  }

  /** Something that the agent's next reply should say. */
  notify(...parts: Part[]): void {
    this.notifyLater(() => parts);
  }

  /** A notice that is worded only when the reply is. */
  notifyLater(word: () => Part[]): void {
    if (this.#notices.length < maxNotices) this.#notices.push(word);
    else this.#dropped++;
  }

  takeNotices(): Part[] {
    const parts = [
      ...this.#notices.flatMap((word) => word()),
      ...(this.#dropped ? [`${this.#dropped} more notices were dropped.`] : []),
    ];
    this.#notices = [];
    this.#dropped = 0;
    return parts;
  }
}

/** One connection's hold on a session. */
export interface Membership {
  session: Session;
  leave(): void;
}

interface Shared {
  session: Session;
  members: number;
  idle?: NodeJS.Timeout;
}

export class Sessions {
  readonly changed = new Emitter();
  readonly #open = new Map<Session, AbortController>();
  readonly #shared = new Map<string, Shared>();

  get all(): Session[] {
    return [...this.#open.keys()];
  }

  open(options: SessionOptions): Session {
    const life = new AbortController();
    const session = new Session(options, life.signal);
    this.#open.set(session, life);
    this.changed.emit();
    return session;
  }

  /**
   * A `shared` session outlasts its connections, so that one-shot commands keep their tabs and refs. Only clients with
   * the same options share one: otherwise a client could shed its limits by joining.
   */
  join(options: SessionOptions, shared: boolean): Membership {
    if (!shared) {
      const session = this.open(options);
      return { session, leave: () => this.close(session) };
    }
    const key = JSON.stringify(options);
    const known = this.#shared.get(key);
    const entry: Shared = known && !known.session.ended.aborted ? known : { session: this.open(options), members: 0 };
    this.#shared.set(key, entry);
    clearTimeout(entry.idle);
    entry.members++;
    const leave = (): void => {
      if (--entry.members === 0) entry.idle = setTimeout(() => this.close(entry.session), sharedIdleMs);
    };
    return { session: entry.session, leave };
  }

  rename(session: Session, name: string): void {
    session.name = clip(visibleLine(name), 60);
    this.changed.emit();
  }

  /** A stopped agent loses all that it had, as one that has left does. */
  setState(session: Session, state: AgentState): void {
    session.enter(state);
    if (state === 'stopped') this.close(session);
    else this.changed.emit();
  }

  close(session: Session): void {
    this.#open.get(session)?.abort(new Failure('cancelled', 'The client has left.'));
    this.#open.delete(session);
    this.changed.emit();
  }
}

/** One call of an agent, as a capability sees it. */
export interface Call {
  session: Session;
  signal: AbortSignal;
}
