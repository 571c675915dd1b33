import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import * as z from 'zod';
import { Emitter, linked } from '../../../protocol/async.ts';
import { toChunks } from '../../../protocol/chunks.ts';
import { Failure } from '../../../protocol/errors.ts';
import { extensionContract, extensionHostContract } from '../../../protocol/extension.ts';
import type { OwnerConnection, OwnerState } from '../../../protocol/owner.ts';
import { type Caller, type Handlers, type Params, Peer, type Result } from '../../../protocol/rpc.ts';
import { encodeFrame } from '../../base/frames.ts';
import { readMessages } from '../../base/socket-peer.ts';

type Extension = typeof extensionContract;
type WorkerPeer = Peer<Extension, typeof extensionHostContract>;
type Services = Omit<Handlers<typeof extensionHostContract>, keyof OwnerConnection['handlers']>;
export type ConnectOwner = (update: (state: OwnerState) => void) => OwnerConnection;

const greetingSchema = z.object({ secret: z.string().regex(/^[0-9a-f]{64}$/) });

/** Questions that change nothing. Asking again hides a worker that had died just before the call. */
const repeatable: readonly string[] = ['ping', 'inspect', 'snapshot', 'previousUrl', 'openerOf', 'listWindows'];

/** Gives a relay's connection to the launch whose secret it knows. */
export function acceptRelay(socket: Socket, links: () => ExtensionLink[]): void {
  let peer: WorkerPeer | undefined;
  readMessages(socket, (message) => {
    if (peer) return peer.receive(message);
    const secret = greetingSchema.safeParse(message).data?.secret;
    const link = secret && links().find((each) => timingSafeEqual(Buffer.from(secret), Buffer.from(each.secret)));
    if (!link) throw new Failure('denied', 'Only a browser that this host started may connect here.');
    peer = link.adopt(socket);
  });
}

/** The host's end of native messaging for one launch of the browser. It outlives any one run of the worker. */
export class ExtensionLink implements Caller<Extension> {
  /** Given to the browser at launch. Without it, no client can pose as the extension. */
  readonly secret = randomBytes(32).toString('hex');
  readonly connected = new Emitter();
  readonly lost = new Emitter();
  readonly #connectOwner: ConnectOwner;
  readonly #services: Services;
  readonly #ended: AbortSignal;
  #peer: WorkerPeer | undefined;

  constructor(connectOwner: ConnectOwner, services: Services, ended: AbortSignal) {
    this.#connectOwner = connectOwner;
    this.#services = services;
    this.#ended = ended;
  }

  /** Waits for the worker if it is away. A browser whose worker stays away is ended, which ends the wait. */
  async call<M extends keyof Extension>(
    method: M,
    params: Params<Extension, M>,
    signal: AbortSignal = this.#ended,
  ): Promise<Result<Extension, M>> {
    const peer = await this.#reach(signal);
    try {
      return await peer.call(method, params, signal);
    } catch (error) {
      if (!peer.closed.aborted || !repeatable.includes(method)) throw error;
      return (await this.#reach(signal)).call(method, params, signal);
    }
  }

  tell<M extends keyof Extension>(method: M, params: Params<Extension, M>): void {
    this.call(method, params).catch(() => {});
  }

  adopt(socket: Socket): WorkerPeer {
    const connection = this.#connectOwner((state) => peer.tell('stateChanged', state));
    const peer: WorkerPeer = new Peer({
      theirs: extensionContract,
      ours: extensionHostContract,
      handlers: { ...connection.handlers, ...this.#services },
      send: (message) => {
        for (const chunk of toChunks(message)) socket.write(encodeFrame(chunk));
      },
    });
    socket.once('close', () => {
      connection.leave();
      peer.close(new Failure('disconnected', "The browser's extension stopped, and is being started again."));
      if (this.#peer !== peer) return;
      this.#peer = undefined;
      this.lost.emit();
    });
    this.#peer = peer;
    this.connected.emit();
    return peer;
  }

  async #reach(signal: AbortSignal): Promise<WorkerPeer> {
    while (!this.#peer) {
      await linked([signal, this.#ended], (own) => this.connected.until(() => Boolean(this.#peer), own.signal));
    }
    return this.#peer;
  }
}
