import browser from 'webextension-polyfill';
import type { OwnerState } from '../../protocol/owner.ts';

const notificationId = 'approvals';

/** The badge and the notification. Neither takes the keyboard, and neither quotes an agent or a page. */
export class Attention {
  #badge = '';
  #waiting = 0;

  constructor() {
    void browser.action.setBadgeBackgroundColor({ color: '#8a4b00' });
    browser.notifications.onClicked.addListener(async () => {
      const { id } = await browser.windows.getLastFocused();
      if (id !== undefined) await browser.windows.update(id, { focused: true });
      await browser.action.openPopup();
    });
  }

  show({ approvals, help, widening, quarantine, paused }: OwnerState): void {
    const waiting = approvals.length + help.length + quarantine.length + (widening ? 1 : 0);
    const text = waiting > 0 ? String(waiting) : paused ? 'off' : '';
    if (text !== this.#badge) void browser.action.setBadgeText({ text });
    if (waiting === 0 && this.#waiting > 0) void browser.notifications.clear(notificationId);
    // One notification stands for all requests, so that a flood does not fill the screen.
    if (waiting > this.#waiting) {
      void browser.notifications.create(notificationId, {
        type: 'basic',
        iconUrl: browser.runtime.getURL('icon/128.png'),
        title: 'Chaperone',
        message: waiting === 1 ? 'A request waits for your approval.' : `${waiting} requests wait for your approval.`,
      });
    }
    this.#badge = text;
    this.#waiting = waiting;
  }
}
