import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import * as z from 'zod';
import { Emitter, orAbort, within } from '../../protocol/async.ts';
import { toChunks } from '../../protocol/chunks.ts';
import { Failure } from '../../protocol/errors.ts';
import { extensionContract, extensionHostContract } from '../../protocol/extension.ts';
import type { OwnerState } from '../../protocol/owner.ts';
import { type Caller, type Params, Peer, type Result } from '../../protocol/rpc.ts';
import type { Seat } from '../approvals/owner-desk.ts';
import { encodeFrame } from '../transport/frames.ts';
import { readMessages } from '../transport/socket-peer.ts';

type Extension = typeof extensionContract;
export type TakeSeat = (update: (state: OwnerState) => void) => Seat;

const connectMs = 20_000;
const greetingSchema = z.object({ secret: z.string().regex(/^[0-9a-f]{64}$/) });

/** The host's end of native messaging for one launch of the browser. It outlives any one run of the worker. */
export class ExtensionLink implements Caller<Extension> {
  /** Given to the browser at launch. Without it, no client can pose as the extension. */
  readonly secret = randomBytes(32).toString('hex');
  readonly connected = new Emitter();
  readonly #takeSeat: TakeSeat;
  readonly #reservePrefixes: () => string[];
  readonly #ended: AbortSignal;
  #peer: Peer<Extension, typeof extensionHostContract> | undefined;

  constructor(takeSeat: TakeSeat, reservePrefixes: () => string[], ended: AbortSignal) {
    this.#takeSeat = takeSeat;
    this.#reservePrefixes = reservePrefixes;
    this.#ended = ended;
  }

  accept(socket: Socket): void {
    let peer: Peer<Extension, typeof extensionHostContract> | undefined;
    readMessages(socket, (message) => {
      if (peer) return peer.receive(message);
      const { secret = '' } = greetingSchema.safeParse(message).data ?? {};
      if (!secret || !timingSafeEqual(Buffer.from(secret), Buffer.from(this.secret))) {
        throw new Failure('denied', 'Only the browser that this host started may connect here.');
      }
      peer = this.#adopt(socket);
      this.#peer = peer;
      this.connected.emit();
    });
  }

  async call<M extends keyof Extension>(
    method: M,
    params: Params<Extension, M>,
    signal?: AbortSignal,
  ): Promise<Result<Extension, M>> {
    const ready = this.#ready();
    return (await (signal ? orAbort(ready, signal) : ready)).call(method, params, signal);
  }

  async #ready(): Promise<Caller<Extension>> {
    const live = (): Caller<Extension> | undefined => (this.#peer?.closed.aborted ? undefined : this.#peer);
    if (!live())
      await within(
        connectMs,
        this.connected.until(() => Boolean(live()), this.#ended),
        () => {},
      );
    const peer = live();
    if (!peer) throw new Failure('browser_unavailable', "The browser's extension did not connect to the host.");
    return peer;
  }

  #adopt(socket: Socket): Peer<Extension, typeof extensionHostContract> {
    const seat = this.#takeSeat((state) => peer.tell('stateChanged', state));
    const peer: Peer<Extension, typeof extensionHostContract> = new Peer({
      theirs: extensionContract,
      ours: extensionHostContract,
      handlers: { ...seat.handlers, reservePrefixes: this.#reservePrefixes },
      send: (message) => {
        for (const chunk of toChunks(message)) socket.write(encodeFrame(chunk));
      },
    });
    socket.once('close', () => {
      seat.leave();
      const advice = 'If this call was an action, it may or may not have happened: look before you repeat it.';
      peer.close(new Failure('outcome_unknown', `The browser or its extension stopped. ${advice}`));
    });
    return peer;
  }
}
