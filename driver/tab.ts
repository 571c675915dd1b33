import type { Note } from '../protocol/actions.ts';
import { Emitter, linked, orAbort, within } from '../protocol/async.ts';
import type { CdpMethod, CdpParams, CdpResult } from '../protocol/cdp.ts';
import type { Dialog } from '../protocol/driver.ts';
import { Failure } from '../protocol/errors.ts';
import type { Params, Result } from '../protocol/rpc.ts';
import { clip, webOrigin } from '../protocol/text.ts';
import { untrusted } from '../protocol/untrusted.ts';
import { Frames } from './frames.ts';
import type { PageContract } from './page/contract.ts';
import { drivenScript, isForOtherApp } from './page/prompt-events.ts';
import type { FrameId, TabPort } from './ports.ts';
import type { Prefixes } from './prefixes.ts';

const navigationStartMs = 1000;

export class DialogOpen extends Failure {
  constructor({ type, message }: Dialog) {
    super('dialog_open', `A dialog is open (${type}). Answer it with browser_handle_dialog.`, message);
  }
}

/** One tab: where it is in loading, its dialog, and the two ways to reach it. */
export class Tab {
  readonly changed = new Emitter();
  readonly port: TabPort;
  readonly frames: Frames;
  url = 'about:blank';
  /** Counts documents, so that an action can tell that it led to a new one. */
  documents = 0;
  /** The value of `documents` when an action last reported on the tab. */
  reported = 0;
  /** A navigation has been asked for, and has neither arrived nor failed. */
  navigating = false;
  phase: 'parsing' | 'loading' | 'loaded' = 'loaded';
  dialog: Dialog | undefined;
  /** What an open prompt offers as its answer. */
  promptDefault: string | undefined;
  /** The document is known to have had no frame, so nothing but itself can receive input. */
  alone = false;
  /** What the next look at the tab is to tell the agent. */
  readonly notes = new Set<Note>();
  /** Set while the document is being left, so that its dialogs are answered as they open. */
  leaving: { dismissed: number; leavesUnsaved: boolean } | undefined;
  /** The browser's own dialog has been closed for the owner's sake, and `dialog` still waits for the agent. */
  #isWithdrawn = false;
  /** The agent has agreed to leave, after the page was made to stay. */
  #mayLeave = false;
  readonly #id: string;
  /** By DevTools frame id, for the frames in the top document's process. */
  readonly #origins = new Map<string, string | undefined>();

  constructor(id: string, port: TabPort, prefixes: Prefixes) {
    this.#id = id;
    this.port = port;
    this.frames = new Frames(port, prefixes);
    this.#followLoading();
    this.#followDialogs();
    this.#followRefusals();
  }

  get origin(): string {
    return webOrigin(this.url) ?? 'null';
  }

  async start(): Promise<this> {
    const { cdp } = this.port;
    const [, { frameTree }] = await Promise.all([
      cdp.send('Page.enable'),
      cdp.send('Page.getFrameTree'),
      // The page behaves as if it had the keyboard, which stays with the owner.
      cdp.send('Emulation.setFocusEmulationEnabled', { enabled: true }),
      cdp.send('Page.addScriptToEvaluateOnNewDocument', { source: drivenScript, runImmediately: true }),
      cdp.send('Log.enable'),
    ]);
    if (this.documents === 0) this.url = frameTree.frame.url + (frameTree.frame.urlFragment ?? '');
    return this;
  }

  /** The debugger could operate the extension's own popup, so each command checks where the tab is. */
  send<M extends CdpMethod>(method: M, params?: CdpParams<M>): Promise<CdpResult<M>> {
    if (!/^(?:https?:|about:blank|chrome-error:|:?$)/.test(this.url) && method !== 'Page.navigate') {
      throw new Failure('denied', 'Only http and https pages can be used.');
    }
    return orAbort(this.port.cdp.send(method, params), this.port.gone);
  }

  frameOf(ref: string): FrameId {
    return this.frames.frameOf(ref);
  }

  call<M extends keyof PageContract>(
    frame: FrameId,
    method: M,
    params: Params<PageContract, M>,
    signal: AbortSignal,
  ): Promise<Result<PageContract, M>> {
    return this.unlessDialog(this.frames.call(frame, method, params), signal);
  }

  /** A dialog stops the page, so anything that waits on the page must stop waiting. */
  unlessDialog<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    return linked([signal], (own) => {
      const check = (): void => {
        if (this.dialog) own.abort(new DialogOpen(this.dialog));
      };
      check();
      return orAbort(work, own.signal).finally(this.changed.on(check));
    });
  }

  /** Waits for a navigation that has been set off to show itself, if it is going to. */
  expectNavigation(signal: AbortSignal): Promise<void> {
    const { documents, url } = this;
    const began = (): boolean => this.navigating || this.documents !== documents || this.url !== url || !!this.dialog;
    return within(navigationStartMs, this.changed.until(began, signal), () => {});
  }

  async answerDialog(accept: boolean, promptText?: string): Promise<void> {
    if (!this.#isWithdrawn) return void (await this.send('Page.handleJavaScriptDialog', { accept, promptText }));
    this.#isWithdrawn = false;
    this.#mayLeave = accept;
    if (accept) this.notes.add('leaveAgain');
    this.#set({ dialog: undefined, navigating: false });
  }

  /** While a page asks whether to leave, Chromium drops all input to its other windows, the panel's included. */
  #withdrawForOwner(): void {
    const { dialog, port } = this;
    const open = new AbortController();
    const stop = this.changed.on(() => this.dialog !== dialog && open.abort());
    open.signal.addEventListener('abort', stop);
    port.onceOwnerElsewhere?.(async () => {
      this.#isWithdrawn = true;
      await port.cdp.send('Page.handleJavaScriptDialog', { accept: false });
    }, open.signal);
  }

  #set(change: Partial<Tab>): void {
    Object.assign(this, change);
    this.changed.emit();
  }

  #followLoading(): void {
    const { cdp } = this.port;
    const inTop = (frameId: string, change: Partial<Tab>): void => {
      if (frameId === this.#id) this.#set(change);
    };
    cdp.on('Page.frameRequestedNavigation', ({ frameId, disposition, url }) => {
      if (disposition === 'currentTab' && webOrigin(url)) inTop(frameId, { navigating: true });
    });
    cdp.on('Page.frameStartedNavigating', ({ frameId }) => inTop(frameId, { navigating: true }));
    cdp.on('Page.navigatedWithinDocument', ({ frameId, url }) => inTop(frameId, { url, navigating: false }));
    cdp.on('Page.frameNavigated', ({ frame }) => {
      if (frame.id !== this.#id) return;
      this.frames.clear();
      this.leaving = undefined;
      const url = frame.url + (frame.urlFragment ?? '');
      this.#set({ url, documents: this.documents + 1, navigating: false, phase: 'parsing', alone: true });
    });
    cdp.on('Page.frameAttached', () => this.#set({ alone: false }));
    cdp.on('Page.domContentEventFired', () => this.#set({ phase: 'loading' }));
    cdp.on('Page.loadEventFired', () => this.#set({ phase: 'loaded' }));
    cdp.on('Page.frameStoppedLoading', ({ frameId }) => inTop(frameId, { navigating: false, phase: 'loaded' }));
  }

  #followRefusals(): void {
    const { cdp } = this.port;
    cdp.on('Page.frameRequestedNavigation', ({ url }) => isForOtherApp(url) && this.notes.add('otherApp'));
    // The page sees only that its request failed. The browser gives the cause in its log.
    cdp.on('Log.entryAdded', ({ entry }) => {
      if (/Permission was denied.*address space|more-private address space|LOCAL_NETWORK_ACCESS/.test(entry.text))
        this.notes.add('localNetwork');
    });
  }

  /** A dialog speaks for the frame that opened it, and a blank or srcdoc frame for its parent, if that is known. */
  #followDialogs(): void {
    const { cdp } = this.port;
    const origins = this.#origins;
    cdp.on('Page.frameAttached', ({ frameId, parentFrameId }) => origins.set(frameId, origins.get(parentFrameId)));
    cdp.on('Page.frameDetached', ({ frameId }) => origins.delete(frameId));
    cdp.on('Page.frameNavigated', ({ frame }) => {
      if (frame.id === this.#id) {
        origins.clear();
        if (this.#isWithdrawn) void this.answerDialog(false);
        this.#mayLeave = false;
      }
      if (!frame.url.startsWith('about:')) origins.set(frame.id, webOrigin(frame.url));
    });
    cdp.on('Page.javascriptDialogOpening', ({ type, message, url, frameId, defaultPrompt }) => {
      const { leaving } = this;
      if (this.#isWithdrawn) void this.answerDialog(false);
      if (type === 'beforeunload' && this.#mayLeave) {
        this.#mayLeave = false;
        return void cdp.send('Page.handleJavaScriptDialog', { accept: true }).catch(() => {});
      }
      if (leaving && (type !== 'beforeunload' || leaving.leavesUnsaved)) {
        cdp.send('Page.handleJavaScriptDialog', { accept: type === 'beforeunload' }).catch(() => {
          // Once the next document is on its way, the dialog can no longer be answered, and keeps that one waiting.
          if (this.leaving === leaving) leaving.dismissed = Infinity;
          this.changed.emit();
        });
        this.notes.add('dialogsDismissed');
        leaving.dismissed++;
        return this.changed.emit();
      }
      this.promptDefault = defaultPrompt;
      const origin = webOrigin(url) ?? origins.get(frameId) ?? 'null';
      this.#set({ dialog: { type, message: untrusted(origin, clip(message, 2000)) } });
      if (type === 'beforeunload') this.#withdrawForOwner();
    });
    cdp.on('Page.javascriptDialogClosed', ({ result }) => {
      const stays = this.dialog?.type === 'beforeunload' && !result;
      this.#isWithdrawn &&= stays;
      this.#set({ dialog: this.#isWithdrawn ? this.dialog : undefined, navigating: this.navigating && !stays });
    });
  }
}
