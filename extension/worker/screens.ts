import browser, { type Runtime } from 'webextension-polyfill';
import { Failure } from '../../protocol/errors.ts';
import { type OwnerState, ownerContract, ownerHostContract, screenHostContract } from '../../protocol/owner.ts';
import { type Handlers, Peer } from '../../protocol/rpc.ts';
import { Attention } from './attention.ts';
import type { HostLink } from './host-link.ts';
import { focusWindow, tabIdOf } from './windows.ts';

type Owner = typeof ownerHostContract;

const shows = ({ sender }: Runtime.Port, page: string): boolean => sender?.url === browser.runtime.getURL(page);

/** The real popup and panel have no tab. The same pages opened in a tab could be operated by whoever drives that tab. */
const isReal = (port: Runtime.Port): boolean =>
  port.sender?.id === browser.runtime.id &&
  port.sender.tab === undefined &&
  (shows(port, 'popup.html') || shows(port, 'sidepanel.html'));

/** Connects the popup and the panels with the host. */
export class Screens {
  readonly #open = new Map<Runtime.Port, Peer<typeof ownerContract, typeof screenHostContract>>();
  readonly #windows = new WeakMap<Runtime.Port, number>();
  readonly #host: HostLink;
  readonly #attention = new Attention((windowId) => focusWindow(this.#host, windowId));

  constructor(host: HostLink) {
    this.#host = host;
    browser.runtime.onConnect.addListener((port) => (isReal(port) ? this.#serve(port) : port.disconnect()));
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
    for (const screen of this.#open.values()) screen.tell('stateChanged', state);
  }

  async keepPanel(target: string): Promise<void> {
    const panels = [...this.#open.keys()].filter((port) => shows(port, 'sidepanel.html'));
    const tabId = panels.length > 0 ? await tabIdOf(target) : undefined;
    if (tabId === undefined) return;
    const { windowId } = await browser.tabs.get(tabId);
    if (!panels.some((port) => this.#windows.get(port) === windowId)) return;
    const [spare] = await browser.tabs.query({ windowId, url: 'about:blank', pinned: false, active: false });
    if (!spare) await browser.tabs.create({ windowId, url: 'about:blank', active: false });
  }

  #attend(): void {
    this.#host.peer.tell('attend', { present: this.#open.size > 0 });
  }

  #serve(port: Runtime.Port): void {
    const methods = Object.keys(ownerHostContract) as (keyof Owner)[];
    const forward = methods.map((method) => [method, (params: never) => this.#host.peer.call(method, params)]);
    const screen = new Peer({
      theirs: ownerContract,
      ours: screenHostContract,
      handlers: {
        ...(Object.fromEntries(forward) as Handlers<Owner>),
        inWindow: ({ id }) => void this.#windows.set(port, id),
      },
      send: (message) => port.postMessage(message),
    });
    port.onMessage.addListener((message) => screen.receive(message));
    port.onDisconnect.addListener(() => {
      screen.close(new Failure('disconnected', 'The popup or the panel has closed.'));
      this.#open.delete(port);
      this.#attend();
    });
    this.#open.set(port, screen);
    // Its script is still being read, and cannot ask yet.
    this.#host.peer.call('state', {}).then(
      (state) => screen.tell('stateChanged', state),
      () => {},
    );
    this.#attend();
  }
}
