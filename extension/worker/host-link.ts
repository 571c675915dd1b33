import browser from 'webextension-polyfill';
import manifest from '../../manifests/native-host.json';
import { Emitter } from '../../protocol/async.ts';
import { joinChunks } from '../../protocol/chunks.ts';
import { Failure } from '../../protocol/errors.ts';
import { extensionContract, extensionHostContract } from '../../protocol/extension.ts';
import { type Handlers, Peer } from '../../protocol/rpc.ts';

type HostPeer = Peer<typeof extensionHostContract, typeof extensionContract>;

const quickRetries = 8;

/** The worker's native messaging port, reopened whenever it drops. */
export class HostLink {
  readonly connected = new Emitter();
  readonly #handlers: Handlers<typeof extensionContract>;
  #peer: HostPeer;
  #failures = 0;

  constructor(handlers: Handlers<typeof extensionContract>) {
    this.#handlers = handlers;
    this.#peer = this.#connect();
    // The alarm also wakes a worker that the browser has stopped.
    browser.alarms.onAlarm.addListener(() => this.#reconnect());
    void browser.alarms.create('reconnect', { periodInMinutes: 0.5 });
  }

  get peer(): HostPeer {
    return this.#peer;
  }

  #reconnect(): void {
    if (!this.#peer.closed.aborted) return;
    this.#peer = this.#connect();
    this.connected.emit();
  }

  #connect(): HostPeer {
    const port = browser.runtime.connectNative(manifest.name);
    const peer: HostPeer = new Peer({
      theirs: extensionHostContract,
      ours: extensionContract,
      handlers: this.#handlers,
      send: (message) => port.postMessage(message),
    });
    port.onMessage.addListener(
      joinChunks((message) => {
        this.#failures = 0;
        peer.receive(message);
      }),
    );
    port.onDisconnect.addListener(() => {
      peer.close(new Failure('disconnected', browser.runtime.lastError?.message ?? 'The host has gone.'));
      if (this.#failures < quickRetries) setTimeout(() => this.#reconnect(), 20 * 2 ** this.#failures++);
    });
    return peer;
  }
}
