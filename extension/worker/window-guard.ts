import browser from 'webextension-polyfill';

const none = browser.windows.WINDOW_ID_NONE;
/** How far apart a page's new tab and the move of the keyboard that it causes can be. */
const causeMs = 1000;
const lookMs = 30;

interface Move {
  to: number;
  at: number;
}

/**
 * Chromium raises a window whenever a page opens a tab or a dialog in it, and has no setting against that. If the page is an
 * agent's and the owner was elsewhere, the keyboard goes straight back.
 */
export class WindowGuard {
  /** The host sees to this on its desktop, where Chromium also reports moves that it only asked for. */
  keptInBackground = false;
  readonly #focus: (windowId: number) => Promise<void>;
  /** The latest moves of the keyboard, oldest first. */
  #moves: Move[] = [];
  #opened: { windowId: number; home: number; at: number } | undefined;

  /** `isGuarded` says whether a tab is an agent's, in a browser that has windows. */
  constructor(isGuarded: (tabId: number) => boolean, focus: (windowId: number) => Promise<void>) {
    this.#focus = focus;
    browser.windows.onFocusChanged.addListener((to) => this.#moved(to, Date.now()));
    browser.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) => {
      if (isGuarded(sourceTabId)) this.#rises(tabId, sourceTabId).catch(() => {});
    });
    chrome.debugger.onEvent.addListener(({ tabId = -1 }, method) => {
      if (method === 'Page.javascriptDialogOpening' && isGuarded(tabId)) this.#rises(tabId, tabId).catch(() => {});
    });
  }

  /** Chromium does not report that a window which was put away has lost the keyboard, nor then that it has it again. */
  correct(windowId: number, isFocused: boolean): void {
    if (isFocused !== (this.#moves.at(-1)?.to === windowId)) this.#moved(isFocused ? windowId : none, 0);
  }

  #moved(to: number, at: number): void {
    this.#moves = [...this.#moves.slice(-5), { to, at }];
    this.#giveBack();
  }

  async #rises(tabId: number, sourceTabId: number): Promise<void> {
    if (this.keptInBackground) return;
    const [at, moves] = [Date.now(), this.#moves];
    const [opened, source] = await Promise.all([browser.tabs.get(tabId), browser.tabs.get(sourceTabId)]);
    const { windowId = none } = opened;
    const rise = moves.findIndex((move) => move.to === windowId && at - move.at <= causeMs);
    const earlier = rise < 0 ? moves : moves.slice(0, rise);
    const home = earlier.at(-1)?.to ?? none;
    // An owner who is watching this window sees what the page opens.
    if (home === source.windowId) return;
    const settled = this.#settled(home, earlier, at);
    // A window that was put away can be reported as the last to have had the keyboard.
    const isAway = settled === none || (await browser.windows.get(settled)).state === 'minimized';
    this.#opened = { windowId, home: isAway ? none : settled, at };
    this.#giveBack();
    while (this.#opened?.at === at && Date.now() - at < causeMs) {
      if ((await browser.windows.get(windowId)).focused) this.#moved(windowId, Date.now());
      await new Promise((resolve) => setTimeout(resolve, lookMs));
    }
  }

  /** On its way between two windows of the browser, the keyboard is for a moment in none. */
  #settled(home: number, moves: Move[], now: number): number {
    const index = moves.findLastIndex(({ to }) => to === home);
    const isPassing = home === none && now - (moves[index]?.at ?? 0) < causeMs;
    return isPassing ? (moves[index - 1]?.to ?? none) : home;
  }

  #giveBack(): void {
    const opened = this.#opened;
    // Chromium reports that no window has the keyboard just after a new one has taken it.
    const last = this.#moves.findLast(({ to }) => to !== none);
    if (!opened || last?.to !== opened.windowId) return;
    if (Date.now() - opened.at > causeMs || opened.at - last.at > causeMs) return;
    // Another program's window cannot be named. It gets the keyboard back when this one is put away.
    if (opened.home === none) void browser.windows.update(opened.windowId, { state: 'minimized' });
    else void this.#focus(opened.home);
  }
}
