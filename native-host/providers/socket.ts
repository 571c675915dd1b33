// DevTools over a provider's WebSocket. No error that leaves this file quotes the address, which may hold a key.
import { type EventEmitter, setMaxListeners } from 'node:events';
import CDP from 'chrome-remote-interface';
import * as z from 'zod';
import { Emitter, orAbort, throwIfAborted, within } from '../../protocol/async.ts';
import type { SendRaw } from '../../protocol/cdp.ts';
import { Failure, messageOf } from '../../protocol/errors.ts';

const connectMs = 15_000;

export interface CdpMessage {
  method: string;
  params: unknown;
  sessionId?: string | undefined;
}

export interface ProviderSocket {
  send: SendRaw;
  events: Emitter<CdpMessage>;
  /** Aborts with the cause. */
  ended: AbortSignal;
  end(cause: Failure): void;
}

/** The library's client, with the parts that its types leave out. */
interface Client extends EventEmitter {
  send: SendRaw;
  _ws: EventEmitter & { terminate(): void };
}

export const unavailable = (why: string): Failure => new Failure('browser_unavailable', `The provider ${why}.`);

/** An http(s) address is asked for its socket. Only the path is taken, so the key goes to no other host. */
async function socketAddress(address: URL): Promise<string> {
  if (address.protocol.startsWith('ws')) return address.href;
  const url = new URL(address);
  url.pathname = `${url.pathname.replace(/\/(?:json\/version\/?)?$/, '')}/json/version`;
  const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(connectMs) });
  if (!response.ok) throw new Error(`response: ${response.status}`);
  const { webSocketDebuggerUrl } = z.object({ webSocketDebuggerUrl: z.string() }).parse(await response.json());
  url.pathname = new URL(webSocketDebuggerUrl).pathname;
  return url.href.replace(/^http/, 'ws');
}

function refusal(error: unknown): Failure {
  const status = /response: (\d{3})$/.exec(messageOf(error))?.[1];
  if (status) return unavailable(`refused the connection (status ${status})`);
  const coded = z.object({ code: z.string().regex(/^[A-Z_]+$/) });
  const code = coded.safeParse(error).data?.code ?? z.object({ cause: coded }).safeParse(error).data?.cause.code;
  return unavailable(code ? `could not be reached (${code})` : 'did not answer as a DevTools endpoint');
}

async function open(address: URL): Promise<Client> {
  const opening = socketAddress(address).then(
    async (target) => (await CDP({ target, local: true })) as unknown as Client,
  );
  const explained = opening.catch((error: unknown) => Promise.reject(refusal(error)));
  return within(connectMs, explained, () => {
    opening.then((late) => late._ws.terminate()).catch(() => {});
    throw unavailable(`did not answer within ${connectMs / 1000} s`);
  });
}

export async function connectProvider(address: URL): Promise<ProviderSocket> {
  const client = await open(address);
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const events = new Emitter<CdpMessage>();
  const end = (cause: Failure): void => {
    life.abort(cause);
    client._ws.terminate();
  };
  client.on('event', (message: CdpMessage) => events.emit(message));
  client._ws.prependListener('close', () => end(unavailable('ended the connection')));
  // The library lets a malformed message throw, which would end the host and every other agent's work.
  const receivers = client._ws.listeners('message');
  client._ws.removeAllListeners('message').on('message', (data: unknown) => {
    try {
      for (const receive of receivers) receive(data);
    } catch {
      end(unavailable('sent something that is not DevTools'));
    }
  });

  const secrets = [address.password, ...address.pathname.split('/'), ...address.searchParams.values()]
    .filter(({ length }) => length >= 8)
    .flatMap((secret) => [secret, encodeURIComponent(secret)]);
  const send: SendRaw = (method, params, sessionId) =>
    orAbort(client.send(method, params, sessionId), life.signal).catch((error: unknown) => {
      // Anything but the browser's own answer means that the socket is closing.
      if (!(error instanceof Object && 'response' in error)) end(unavailable('ended the connection'));
      throwIfAborted(life.signal);
      throw new Error(secrets.reduce((text, secret) => text.replaceAll(secret, '[key]'), messageOf(error)));
    });
  return { send, events, ended: life.signal, end };
}
