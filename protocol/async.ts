import { Failure } from './errors.ts';

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

export function deferred<T>(): Deferred<T> {
  let resolve: (value: T) => void = () => {};
  let reject: (error: unknown) => void = () => {};
  const promise = new Promise<T>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  // Nobody need be waiting at the moment it fails.
  promise.catch(() => {});
  return { promise, resolve, reject };
}

export const abortFailure = (signal: AbortSignal): Failure =>
  signal.reason instanceof Failure ? signal.reason : new Failure('cancelled', 'The call was cancelled.');

export function throwIfAborted(signal: AbortSignal): void {
  if (signal.aborted) throw abortFailure(signal);
}

/** Stops waiting for `work` when the signal aborts. The work itself goes on unless it watches the signal too. */
export function orAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(abortFailure(signal));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** The result of `work`, or what `late` returns or throws once the time is up. */
export async function within<T, L>(ms: number, work: Promise<T>, late: () => L): Promise<T | L> {
  const expiry = deferred<void>();
  const timer = setTimeout(expiry.resolve, ms);
  try {
    return await Promise.race([work, expiry.promise.then(late)]);
  } finally {
    clearTimeout(timer);
  }
}

/** Runs `work` with a signal that also aborts on `parents`. Unlike `AbortSignal.any`, it leaves nothing on them. */
export async function linked<T>(parents: AbortSignal[], work: (own: AbortController) => Promise<T>): Promise<T> {
  const own = new AbortController();
  const abort = (): void => own.abort(parents.find((parent) => parent.aborted)?.reason);
  for (const parent of parents) {
    if (parent.aborted) abort();
    parent.addEventListener('abort', abort);
  }
  try {
    return await work(own);
  } finally {
    for (const parent of parents) parent.removeEventListener('abort', abort);
  }
}

/** A typed event with any number of listeners. */
export class Emitter<T = void> {
  readonly #listeners = new Set<(value: T) => void>();

  on(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  emit(value: T): void {
    for (const listener of [...this.#listeners]) listener(value);
  }

  /** Resolves once `test` holds, checking now and after each event. */
  async until(test: () => boolean, signal: AbortSignal): Promise<void> {
    if (test()) return;
    const done = deferred<void>();
    const off = this.on(() => test() && done.resolve());
    await orAbort(done.promise, signal).finally(off);
  }
}
