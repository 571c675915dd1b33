// A window manager offers the keyboard to a window with WM_TAKE_FOCUS, and does not say why. Either the window's program
// asked for it, or the owner chose the window, by whatever means their desktop has. The RECORD extension shows both the
// asking and the offer, in order. It is given no range that holds keys or the pointer.
import type { Recorded, Recorder } from 'x11';
import { deferred, Emitter, orAbort } from '../../../protocol/async.ts';
import type { Display } from './display.ts';

const requests = { mapWindow: 8, sendEvent: 25 };
const events = { configureNotify: 22, clientMessage: 33 };
const eventBytes = 32;
/** Where the event lies in a SendEvent request. */
const sentEventAt = 12;

const only = (code: number): { first: number; last: number } => ({ first: code, last: code });
const codeOf = (event: Buffer): number => event.readUInt8(0) & 0x7f;

export class FocusOffers {
  /** An offer that the window's program did not ask for, with the server's time. */
  readonly chosen = new Emitter<{ window: number; time: number }>();
  readonly #display: Display;
  readonly #recorder: Recorder;
  readonly #context: number;
  /** The window manager works in order. Once it has moved this window, it has dealt with all that was asked before. */
  readonly #marker: number;
  readonly #caughtUp = new Emitter();
  readonly #asking = new Set<number>();
  #position = 0;
  #isBehind = false;

  private constructor(display: Display, recorder: Recorder) {
    this.#display = display;
    this.#recorder = recorder;
    this.#marker = display.hiddenWindow();
    this.#context = display.client.AllocID();
    recorder.CreateContext(this.#context, 0, [this.#marker], [{ deliveredEvents: only(events.configureNotify) }]);
  }

  /** A connection that records can do nothing else, so `stream` is a second one. */
  static async start(display: Display, stream: Display): Promise<FocusOffers> {
    const offers = new FocusOffers(display, await display.recorder());
    // The reply shows that the context exists.
    await display.numbers(display.root, '_NET_ACTIVE_WINDOW');
    const recorder = await stream.recorder();
    const started = deferred<void>();
    const read = (recorded: Recorded): void => {
      const { category, data } = recorded;
      // The library keeps each of these until the end.
      recorded.data = Buffer.alloc(0);
      if (category === recorder.Category.StartOfData) started.resolve();
      else if (category === recorder.Category.FromClient) offers.#readRequests(data);
      else if (category === recorder.Category.FromServer) offers.#readEvents(data);
    };
    recorder.EnableContext(offers.#context, read, started.reject);
    await orAbort(started.promise, stream.closed);
    return offers;
  }

  /** Follows the program that made this window. */
  follow(window: number): void {
    const ranges = Object.values(requests).map((code) => ({ coreRequests: only(code) }));
    const messages = { deliveredEvents: only(events.clientMessage) };
    this.#recorder.RegisterClients(this.#context, 0, [window], [...ranges, messages]);
  }

  /** Resolves once the window manager has dealt with all that was asked of it so far. */
  catchUp(): Promise<void> {
    this.#moveMarker();
    return this.#caughtUp.until(() => !this.#isBehind, this.#display.closed);
  }

  #moveMarker(): void {
    this.#position = (this.#position % 1000) + 1;
    this.#isBehind = true;
    this.#display.client.ConfigureWindow(this.#marker, { x: this.#position });
  }

  #readRequests(data: Buffer): void {
    for (let rest = data; rest.length > 0; rest = rest.subarray(rest.readUInt16LE(2) * 4 || rest.length)) {
      const window =
        rest[0] === requests.mapWindow ? rest.readUInt32LE(4) : this.#activated(rest.subarray(sentEventAt));
      if (window === undefined) continue;
      this.#asking.add(window);
      this.#moveMarker();
    }
  }

  #activated(event: Buffer): number | undefined {
    const isActivation =
      codeOf(event) === events.clientMessage && event.readUInt32LE(8) === this.#display.atoms._NET_ACTIVE_WINDOW;
    return isActivation ? event.readUInt32LE(4) : undefined;
  }

  #readEvents(data: Buffer): void {
    const { WM_PROTOCOLS, WM_TAKE_FOCUS } = this.#display.atoms;
    for (let event = data; event.length >= eventBytes; event = event.subarray(eventBytes)) {
      const window = event.readUInt32LE(4);
      if (codeOf(event) === events.configureNotify) this.#noteMarker(event.readInt16LE(16));
      else if (event.readUInt32LE(8) !== WM_PROTOCOLS || event.readUInt32LE(12) !== WM_TAKE_FOCUS) continue;
      else if (!this.#asking.has(window)) this.chosen.emit({ window, time: event.readUInt32LE(16) });
    }
  }

  #noteMarker(position: number): void {
    if (position !== this.#position) return;
    this.#asking.clear();
    this.#isBehind = false;
    this.#caughtUp.emit();
  }
}
