// Chromium asks for the keyboard whenever a page opens a tab or a dialog, and has no setting against that. A window in
// the background therefore stays below the others, and is "globally active" (ICCCM 4.1.7): the window manager does not
// give it the keyboard, but offers it. Chromium ignores the offer, and we accept it if the owner chose the window.
import pLimit from 'p-limit';
import { Emitter } from '../../../protocol/async.ts';
import { Display } from './display.ts';
import { FocusOffers } from './focus-offers.ts';

/** On its way between two windows, the keyboard is for a moment in none. */
const passingMs = 200;
/** By then it is known whose a new window is. */
const newMs = 3000;
/** The source of a message that speaks for the user. */
const fromPager = 2;
const inputHint = 1;
const hintWords = 9;
const notX11 = 'The desktop is not X11.';

/** The windows of one browser on an X display. */
export class BackgroundWindows {
  /** A window of any program has opened, closed or got the keyboard. */
  readonly changed = new Emitter();
  readonly #display: Display;
  readonly #offers: FocusOffers;
  readonly #pid: number;
  readonly #turns = pLimit(1);
  #isFollowing = false;
  #wanted: number[] = [];
  readonly #marked = new Set<number>();
  /** The window that the owner is in, and the one that it belongs to if it is a menu or a dialog. */
  #entered: number[] = [];
  /** The window that had the keyboard before, or 0 if that was an agent's: an owner who watches one sees what it opens. */
  #left = 0;
  /** When each window was first seen, or 0 once the owner has chosen it or got the keyboard back from it. */
  #seenAt = new Map<number, number>();
  #passing: NodeJS.Timeout | undefined;

  private constructor(display: Display, offers: FocusOffers, pid: number) {
    this.#display = display;
    this.#offers = offers;
    this.#pid = pid;
    display.onRootChange('_NET_CLIENT_LIST', () => this.changed.emit());
    display.onRootChange('_NET_ACTIVE_WINDOW', () => this.#followKeyboard());
    offers.chosen.on(({ window, time }) => void this.enter(window, time));
    this.#followKeyboard();
  }

  /** Fails, with the reason, on a desktop where the owner might not get into such a window. */
  static async open(pid: number, life: AbortController): Promise<BackgroundWindows> {
    if (process.platform !== 'linux' || process.env.WAYLAND_DISPLAY) throw new Error(notX11);
    const display = await Display.open(life);
    if (await display.has('XWAYLAND')) throw new Error(notX11);
    const supported = await display.numbers(display.root, '_NET_SUPPORTED');
    if (!supported.includes(display.atoms._NET_WM_STATE_BELOW))
      throw new Error('No window manager keeps windows below.');
    return new BackgroundWindows(display, await FocusOffers.start(display, await Display.open(life)), pid);
  }

  /** The browser's windows that have a tab strip, oldest first. */
  async list(): Promise<number[]> {
    const display = this.#display;
    await this.#offers.catchUp();
    const all = await display.numbers(display.root, '_NET_CLIENT_LIST');
    const isOurs = await Promise.all(
      all.map(async (window) => {
        const [pid] = await display.numbers(window, '_NET_WM_PID');
        return pid === this.#pid && String(await display.bytes(window, 'WM_WINDOW_ROLE')) === 'browser';
      }),
    );
    const ours = all.filter((_, index) => isOurs[index]);
    this.#seenAt = new Map(ours.map((window) => [window, this.#seenAt.get(window) ?? Date.now()]));
    // A program numbers its windows as it makes them.
    return ours.sort((a, b) => a - b);
  }

  /** From now on these windows, and no others, are in the background whenever the owner is not in them. */
  keep(windows: number[]): Promise<void> {
    const [first] = windows;
    if (first !== undefined && !this.#isFollowing) this.#offers.follow(first);
    this.#isFollowing ||= first !== undefined;
    this.#wanted = windows;
    return this.#turns(() => this.#apply());
  }

  /** Brings a window from the background to the owner. */
  enter(window: number, time = 0): Promise<void> {
    return this.#turns(async () => {
      if (!this.#marked.has(window)) return;
      clearTimeout(this.#passing);
      this.#entered = [window];
      this.#seenAt.set(window, 0);
      await this.#mark(window, false);
      this.#display.tellManager(window, '_NET_ACTIVE_WINDOW', [fromPager, time]);
      // If the window manager refuses, the window goes back.
      await this.#offers.catchUp().catch(() => {});
      this.#followKeyboard();
    });
  }

  #followKeyboard(hasWaited = false): void {
    void this.#turns(async () => {
      const [active = 0] = await this.#display.numbers(this.#display.root, '_NET_ACTIVE_WINDOW');
      clearTimeout(this.#passing);
      if (active === 0 && !hasWaited) {
        this.#passing = setTimeout(() => this.#followKeyboard(true), passingMs).unref();
        return;
      }
      const [before = 0] = this.#entered;
      if (active !== before) this.#left = this.#wanted.includes(before) ? 0 : before;
      this.#entered = [active, ...(await this.#display.numbers(active, 'WM_TRANSIENT_FOR'))];
      await this.#apply();
      this.changed.emit();
    });
  }

  /** A new window can take the keyboard before it is marked. */
  #giveBack(): void {
    const [[active = 0], left] = [this.#entered, this.#left];
    const isNew = Date.now() - (this.#seenAt.get(active) ?? 0) < newMs;
    if (!isNew || !this.#wanted.includes(active) || left === 0) return;
    this.#seenAt.set(active, 0);
    this.#display.tellManager(left, '_NET_ACTIVE_WINDOW', [fromPager, 0]);
  }

  async #apply(): Promise<void> {
    this.#giveBack();
    for (const window of new Set([...this.#wanted, ...this.#marked])) {
      const isBackground = this.#wanted.includes(window) && !this.#entered.includes(window);
      if (isBackground !== this.#marked.has(window)) await this.#mark(window, isBackground);
    }
  }

  async #mark(window: number, isBackground: boolean): Promise<void> {
    const display = this.#display;
    const { WM_TAKE_FOCUS, _NET_WM_STATE_ABOVE, _NET_WM_STATE_BELOW } = display.atoms;
    const [[flags = 0, , ...hints], protocols, states] = await Promise.all([
      display.numbers(window, 'WM_HINTS'),
      display.numbers(window, 'WM_PROTOCOLS'),
      display.numbers(window, '_NET_WM_STATE'),
    ]);
    const others = protocols.filter((protocol) => protocol !== WM_TAKE_FOCUS);
    display.set(window, 'WM_PROTOCOLS', 'ATOM', isBackground ? [...others, WM_TAKE_FOCUS] : others);
    const changed = [flags | inputHint, Number(!isBackground), ...hints];
    display.set(
      window,
      'WM_HINTS',
      'WM_HINTS',
      Array.from({ length: hintWords }, (_, index) => changed[index] ?? 0),
    );
    // An owner who has set the window to stay on top wants to watch it.
    if (!states.includes(_NET_WM_STATE_ABOVE)) {
      display.tellManager(window, '_NET_WM_STATE', [Number(isBackground), _NET_WM_STATE_BELOW, 0, fromPager]);
    }
    if (isBackground) this.#marked.add(window);
    else this.#marked.delete(window);
  }
}
