import browser from 'webextension-polyfill';

const none = browser.windows.WINDOW_ID_NONE;
/** How far apart a page's new tab and the move of the keyboard that it causes can be. */
const causeMs = 1000;

interface Move {
  to: number;
  at: number;
}

/**
 * Chromium raises a window whenever a page opens a tab or a dialog in it, and has no setting against that. If the page is an
 * agent's and the owner was elsewhere, the keyboard goes straight back.
 */
export class WindowGuard {
  /** The desktop refuses the keyboard to agents' windows, which leaves only new ones to watch. */
  keptInBackground = false;
  readonly #focus: (windowId: number) => Promise<void>;
  /** The latest moves of the keyboard, oldest first. */
  #moves: Move[] = [];
  #opened: { windowId: number; home: number; at: number } | undefined;

  /** `isGuarded` says whether a tab is an agent's, in a browser that has windows. */
  constructor(isGuarded: (tabId: number) => boolean, focus: (windowId: number) => Promise<void>) {
    this.#focus = focus;
    browser.windows.onFocusChanged.addListener((to) => {
      this.#moves = [...this.#moves.slice(-5), { to, at: Date.now() }];
      this.#giveBack();
    });
    browser.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) => {
      if (isGuarded(sourceTabId)) this.#rises(tabId, sourceTabId).catch(() => {});
    });
    chrome.debugger.onEvent.addListener(({ tabId = -1 }, method) => {
      if (method === 'Page.javascriptDialogOpening' && isGuarded(tabId)) this.#rises(tabId, tabId).catch(() => {});
    });
  }

  async #rises(tabId: number, sourceTabId: number): Promise<void> {
    const [at, moves] = [Date.now(), this.#moves];
    const [opened, source] = await Promise.all([browser.tabs.get(tabId), browser.tabs.get(sourceTabId)]);
    const { windowId = none } = opened;
    if (this.keptInBackground && windowId === source.windowId) return;
    const home = moves.findLast((move) => move.to !== windowId || at - move.at > causeMs)?.to ?? none;
    // An owner who is watching this window sees what the page opens.
    if (home === source.windowId) return;
    this.#opened = { windowId, home: this.#settled(home, moves, at), at };
    this.#giveBack();
  }

  /** On its way between two windows of the browser, the keyboard is for a moment in none. */
  #settled(home: number, moves: Move[], now: number): number {
    const index = moves.findLastIndex(({ to }) => to === home);
    const isPassing = home === none && now - (moves[index]?.at ?? 0) < causeMs;
    return isPassing ? (moves[index - 1]?.to ?? none) : home;
  }

  #giveBack(): void {
    const opened = this.#opened;
    if (!opened || this.#moves.at(-1)?.to !== opened.windowId || Date.now() - opened.at > causeMs) return;
    // Another program's window cannot be named. It gets the keyboard back when this one is put away.
    if (opened.home === none) void browser.windows.update(opened.windowId, { state: 'minimized' });
    else void this.#focus(opened.home);
  }
}
