import browser, { type Runtime } from 'webextension-polyfill';
import { Failure } from '../../protocol/errors.ts';
import { type OwnerState, ownerContract, ownerHostContract } from '../../protocol/owner.ts';
import { type Handlers, Peer } from '../../protocol/rpc.ts';
import { Attention } from './attention.ts';
import type { HostLink } from './host-link.ts';

type Owner = typeof ownerHostContract;

/** The real popup has no tab. The same page opened in a tab could be operated by whoever drives that tab. */
const isRealPopup = ({ sender }: Runtime.Port): boolean =>
  sender?.id === browser.runtime.id && sender.tab === undefined && sender.url === browser.runtime.getURL('popup.html');

/** Connects the popup with the host. */
export class PopupBridge {
  readonly #popups = new Set<Peer<typeof ownerContract, Owner>>();
  readonly #host: HostLink;
  readonly #attention = new Attention();

  constructor(host: HostLink) {
    this.#host = host;
    browser.runtime.onConnect.addListener((port) => (isRealPopup(port) ? this.#serve(port) : port.disconnect()));
    const greet = (): void => {
      this.#attend();
      host.peer.call('state', {}).then(
        (state) => this.show(state),
        () => {},
      );
    };
    host.connected.on(greet);
    greet();
  }

  show(state: OwnerState): void {
    this.#attention.show(state);
    for (const popup of this.#popups) popup.tell('stateChanged', state);
  }

  /** Only in a window that already has the keyboard, so that it never takes it from another program. */
  async open(): Promise<void> {
    const { focused } = await browser.windows.getLastFocused();
    if (focused && this.#popups.size === 0) await browser.action.openPopup();
  }

  #attend(): void {
    this.#host.peer.tell('attend', { present: this.#popups.size > 0 });
  }

  #serve(port: Runtime.Port): void {
    const methods = Object.keys(ownerHostContract) as (keyof Owner)[];
    const forward = methods.map((method) => [method, (params: never) => this.#host.peer.call(method, params)]);
    const popup = new Peer({
      theirs: ownerContract,
      ours: ownerHostContract,
      handlers: Object.fromEntries(forward) as Handlers<Owner>,
      send: (message) => port.postMessage(message),
    });
    port.onMessage.addListener((message) => popup.receive(message));
    port.onDisconnect.addListener(() => {
      popup.close(new Failure('disconnected', 'The popup has closed.'));
      this.#popups.delete(popup);
      this.#attend();
    });
    this.#popups.add(popup);
    this.#attend();
  }
}
