import pLimit from 'p-limit';
import browser from 'webextension-polyfill';
import type { SendRaw } from '../../protocol/cdp.ts';

const coverUrl = 'about:blank#chaperone';
const lingerMs = 300;

/** Hears whether a window has the keyboard, just before input that could raise it. */
type OnSeen = (windowId: number, isFocused: boolean) => void;

/** Input that makes the browser raise the window: a press itself, or the dialog or tab that a key can open. */
function raisesWindow(method: string, { type, key }: { type?: string; key?: string } = {}): boolean {
  if (method === 'Input.dispatchMouseEvent') return type === 'mousePressed';
  return method === 'Input.dispatchKeyEvent' && type !== 'keyUp' && (key === 'Enter' || key === ' ');
}

/**
 * Chromium takes the keyboard from other programs when the front tab of a window is clicked, but not for a tab
 * behind. So while the owner is elsewhere, a blank tab stands in front for the moment of each click.
 */
export class FocusGuard {
  /** A headless browser has no keyboard to take. */
  enabled = false;
  readonly #onSeen: OnSeen;

  constructor(onSeen: OnSeen) {
    this.#onSeen = onSeen;
    browser.tabs.onRemoved.addListener(async (_, { windowId, isWindowClosing }) => {
      if (isWindowClosing) return;
      const [only, ...others] = await browser.tabs.query({ windowId });
      if (only?.id && only.url === coverUrl && others.length === 0) await browser.tabs.remove(only.id);
    });
  }

  /** Wraps the commands of one tab. Input keeps its order. */
  around(tabId: number, send: SendRaw): SendRaw {
    const queue = pLimit(1);
    let cover: number | undefined;
    let unanswered = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const lift = async (): Promise<void> => {
      const drawn = cover;
      cover = undefined;
      if (drawn && (await browser.tabs.get(drawn)).active) await browser.tabs.update(tabId, { active: true });
    };
    const inTurn = (step: () => Promise<unknown>): void => {
      // A window or cover that has closed meanwhile is no reason to lose the input.
      queue(step).catch(() => {});
    };
    return async (method, params, sessionId) => {
      if (!this.enabled || !method.startsWith('Input.')) return send(method, params, sessionId);
      clearTimeout(timer);
      unanswered++;
      if (raisesWindow(method, params)) {
        inTurn(async () => {
          cover = (await showCover(tabId, this.#onSeen)) ?? cover;
        });
      }
      try {
        await queue(() => {});
        return await send(method, params, sessionId);
      } finally {
        // Input that opened a dialog is answered only with the dialog, which would raise the window if it were shown.
        if (--unanswered === 0) timer = setTimeout(() => inTurn(lift), lingerMs);
      }
    };
  }
}

async function showCover(tabId: number, onSeen: OnSeen): Promise<number | undefined> {
  const { active, windowId = -1 } = await browser.tabs.get(tabId);
  const { focused, tabs = [] } = await browser.windows.get(windowId, { populate: true });
  onSeen(windowId, focused);
  if (focused || !active) return undefined;
  const { id } =
    tabs.find(({ url, pendingUrl }) => (pendingUrl ?? url) === coverUrl) ??
    (await browser.tabs.create({ windowId, url: coverUrl, active: false, pinned: true }));
  await browser.tabs.update(id, { active: true });
  return id;
}
