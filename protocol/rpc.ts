import * as z from 'zod';
import { type Deferred, deferred, orAbort, throwIfAborted } from './async.ts';
import { Failure } from './errors.ts';
import { failureSchema } from './schemas.ts';

/** The methods that one side serves, each with the schema of its input and of its result. */
export type Contract = Record<string, { params: z.ZodType; result: z.ZodType }>;
export type Params<C extends Contract, M extends keyof C> = z.output<C[M]['params']>;
export type Result<C extends Contract, M extends keyof C> = z.output<C[M]['result']>;
export type Handlers<C extends Contract> = {
  [M in keyof C]: (params: Params<C, M>, signal: AbortSignal) => Result<C, M> | Promise<Result<C, M>>;
};

export interface Caller<C extends Contract> {
  call<M extends keyof C & string>(method: M, params: Params<C, M>, signal?: AbortSignal): Promise<Result<C, M>>;
}

const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), id: z.int(), method: z.string(), params: z.unknown() }),
  z.object({ type: z.literal('cancel'), id: z.int() }),
  z.object({ type: z.literal('result'), id: z.int(), result: z.unknown().optional() }),
  z.object({ type: z.literal('error'), id: z.int(), error: failureSchema }),
  z.object({ type: z.literal('fatal'), error: failureSchema }),
]);
export type Message = z.infer<typeof messageSchema>;

export function parseInput<S extends z.ZodType>(schema: S, value: unknown): z.output<S> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues.slice(0, 5).map(({ path, message }) => [path.join('.'), message]);
  throw new Failure(
    'invalid_input',
    causes
      .map((cause) => cause.filter(Boolean).join(': '))
      .join('; ')
      .slice(0, 1000),
  );
}

export function parseResult<C extends Contract, M extends keyof C>(contract: C, method: M, raw: unknown): Result<C, M> {
  const entry = contract[method];
  if (!entry) throw new Failure('invalid_input', 'This connection has no such method.');
  return z.parse<C[M]['result']>(entry.result, raw);
}

export interface PeerOptions<Theirs extends Contract, Ours extends Contract> {
  theirs: Theirs;
  ours: Ours;
  handlers: Handlers<Ours>;
  send(message: Message): void;
}

/** One end of a two-way connection. Everything that arrives is parsed before it is used. */
export class Peer<Theirs extends Contract, Ours extends Contract> implements Caller<Theirs> {
  readonly #options: PeerOptions<Theirs, Ours>;
  readonly #waiting = new Map<number, Deferred<unknown>>();
  readonly #serving = new Map<number, AbortController>();
  readonly #closed = new AbortController();
  #lastId = 0;

  constructor(options: PeerOptions<Theirs, Ours>) {
    this.#options = options;
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  async call<M extends keyof Theirs & string>(
    method: M,
    params: Params<Theirs, M>,
    signal?: AbortSignal,
  ): Promise<Result<Theirs, M>> {
    throwIfAborted(this.closed);
    if (signal) throwIfAborted(signal);
    const id = ++this.#lastId;
    const answer = deferred<unknown>();
    this.#options.send({ type: 'call', id, method, params });
    this.#waiting.set(id, answer);
    try {
      const raw = await (signal ? orAbort(answer.promise, signal) : answer.promise);
      return parseResult(this.#options.theirs, method, raw);
    } finally {
      this.#waiting.delete(id);
      if (signal?.aborted) this.#send({ type: 'cancel', id });
    }
  }

  /** For news that needs no answer and may be lost with the connection. */
  tell<M extends keyof Theirs & string>(method: M, params: Params<Theirs, M>): void {
    this.call(method, params).catch(() => {});
  }

  /** Throws on a message that is not of this protocol; the transport then ends the connection. */
  receive(raw: unknown): void {
    const message = parseInput(messageSchema, raw);
    if (message.type === 'call') void this.#serve(message.id, message.method, message.params);
    else if (message.type === 'cancel') this.#serving.get(message.id)?.abort();
    else if (message.type === 'result') this.#waiting.get(message.id)?.resolve(message.result);
    else if (message.type === 'error') this.#waiting.get(message.id)?.reject(Failure.fromWire(message.error));
    else this.close(Failure.fromWire(message.error));
  }

  close(cause: Failure): void {
    this.#closed.abort(cause);
    for (const answer of this.#waiting.values()) answer.reject(cause);
    for (const call of this.#serving.values()) call.abort(cause);
  }

  #send(message: Message): void {
    if (!this.closed.aborted) this.#options.send(message);
  }

  async #serve(id: number, method: string, params: unknown): Promise<void> {
    const call = new AbortController();
    this.#serving.set(id, call);
    try {
      const { ours, handlers } = this.#options;
      const name: keyof Ours = method;
      const entry = Object.hasOwn(ours, name) ? ours[name] : undefined;
      if (!entry) throw new Failure('invalid_input', 'This connection has no such method.');
      const schema: Ours[keyof Ours]['params'] = entry.params;
      this.#send({ type: 'result', id, result: await handlers[name](parseInput(schema, params), call.signal) });
    } catch (error) {
      this.#send({ type: 'error', id, error: Failure.from(error).toWire() });
    } finally {
      this.#serving.delete(id);
    }
  }
}
