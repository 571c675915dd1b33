// Types for the Chrome DevTools Protocol. The browser is the trusted end of it; page text inside is not.
import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping.d.ts';

export type CdpMethod = keyof ProtocolMapping.Commands;
export type CdpParams<M extends CdpMethod> = ProtocolMapping.Commands[M]['paramsType'][0];
export type CdpResult<M extends CdpMethod> = ProtocolMapping.Commands[M]['returnType'];
export type CdpEventName = keyof ProtocolMapping.Events;
export type CdpEvent<E extends CdpEventName> = ProtocolMapping.Events[E][0];

export type SendRaw = (method: string, params: object | undefined, sessionId: string | undefined) => Promise<unknown>;
type Listener = (params: unknown, sessionId: string | undefined) => void;

/** A typed face on any CDP transport. The transport passes its events to `emit`. */
export class Cdp {
  readonly #send: SendRaw;
  readonly #listeners = new Map<string, Set<Listener>>();

  constructor(send: SendRaw) {
    this.#send = send;
  }

  send<M extends CdpMethod>(method: M, params?: CdpParams<M>, sessionId?: string): Promise<CdpResult<M>> {
    return this.#send(method, params, sessionId) as Promise<CdpResult<M>>;
  }

  on<E extends CdpEventName>(event: E, listener: (params: CdpEvent<E>, sessionId?: string) => void): () => void {
    const listeners = this.#listeners.get(event) ?? new Set();
    this.#listeners.set(event, listeners.add(listener as Listener));
    return () => listeners.delete(listener as Listener);
  }

  emit(event: string, params: unknown, sessionId?: string): void {
    for (const listener of [...(this.#listeners.get(event) ?? [])]) listener(params, sessionId);
  }
}

/** A tab that is not in front stops painting, and screenshots of it never come, unless something is filming it. */
export const keepPainting = (cdp: Cdp): Promise<unknown> =>
  cdp.send('Page.startScreencast', { maxWidth: 16, maxHeight: 16, everyNthFrame: 1000 });
