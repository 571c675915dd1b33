import browser from 'webextension-polyfill';
import { type OwnerState, waitingCount } from '../../protocol/owner.ts';

const notificationId = 'approvals';

/** The badge and the notification. Neither takes the keyboard, and neither quotes an agent or a page. */
export class Attention {
  #badge = '';
  #waiting = 0;
  /** Open windows, the one last used at the end. A panel opens only in the very turn of a click, with no time to ask. */
  #windows: number[] = [];

  constructor(focus: (windowId: number) => Promise<void>) {
    void browser.action.setBadgeBackgroundColor({ color: '#8a4b00' });
    const without = (id: number): number[] => this.#windows.filter((other) => other !== id);
    const add = ({ id, type }: browser.Windows.Window): void => {
      if (id !== undefined && type === 'normal') this.#windows = [id, ...without(id)];
    };
    void browser.windows.getAll().then((all) => all.map(add));
    browser.windows.onCreated.addListener(add);
    browser.windows.onFocusChanged.addListener((id) => {
      if (this.#windows.includes(id)) this.#windows = [...without(id), id];
    });
    browser.windows.onRemoved.addListener((id) => {
      this.#windows = without(id);
    });
    browser.notifications.onClicked.addListener(() => this.#openPanel(focus));
  }

  show(state: OwnerState): void {
    const waiting = waitingCount(state);
    const text = waiting > 0 ? String(waiting) : state.paused ? 'off' : '';
    const message =
      waiting === 1 ? 'A request waits for your approval.' : `${waiting} requests wait for your approval.`;
    if (text !== this.#badge) {
      void browser.action.setBadgeText({ text });
      void browser.action.setTitle({ title: waiting > 0 ? message : '' });
    }
    if (waiting === 0 && this.#waiting > 0) void browser.notifications.clear(notificationId);
    else if (waiting < this.#waiting) void chrome.notifications.update(notificationId, { message });
    // One notification stands for all requests, so that a flood does not fill the screen.
    if (waiting > this.#waiting) {
      const iconUrl = browser.runtime.getURL('icon/128.png');
      const options = { type: 'basic', iconUrl, title: 'Chaperone', message, requireInteraction: true } as const;
      void chrome.notifications.create(notificationId, options);
    }
    this.#badge = text;
    this.#waiting = waiting;
  }

  async #openPanel(focus: (windowId: number) => Promise<void>): Promise<void> {
    const windowId = this.#windows.at(-1);
    if (windowId === undefined) await browser.windows.create({ url: 'about:blank', focused: true });
    else await Promise.all([chrome.sidePanel.open({ windowId }), focus(windowId)]);
  }
}
