import { Emitter, linked, orAbort, throwIfAborted } from '../../protocol/async.ts';
import type { CdpMethod, CdpParams, CdpResult } from '../../protocol/cdp.ts';
import type { Dialog } from '../../protocol/driver.ts';
import { Failure } from '../../protocol/errors.ts';
import { type Params, parseResult, type Result } from '../../protocol/rpc.ts';
import { clip, webOrigin } from '../../protocol/text.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import { type PageContract, pageContract, pageReplySchema } from '../page/contract.ts';
import type { FrameId, TabPort } from './ports.ts';
import type { Prefixes } from './prefixes.ts';

/** The page's document went away, or had not yet arrived, during a call to it. */
export class DocumentGone extends Failure {
  constructor() {
    super('stale_ref', 'The page changed during the call. Take a new snapshot.');
  }
}

/** One tab: where it is in loading, its dialog, and the two ways to reach it. */
export class Tab {
  readonly changed = new Emitter();
  readonly port: TabPort;
  url = 'about:blank';
  /** Counts documents, so that an action can tell that it led to a new one. */
  documents = 0;
  /** A navigation has been asked for, and has neither arrived nor failed. */
  navigating = false;
  phase: 'parsing' | 'loading' | 'loaded' = 'loaded';
  dialog: Dialog | undefined;
  readonly #prefixes: Prefixes;
  readonly #frames = new Map<string, FrameId>();

  constructor(id: string, port: TabPort, prefixes: Prefixes) {
    this.port = port;
    this.#prefixes = prefixes;
    const { cdp } = port;
    const set = (change: Partial<Tab>): void => {
      Object.assign(this, change);
      this.changed.emit();
    };
    cdp.on('Page.frameRequestedNavigation', ({ frameId, disposition, url }) => {
      if (frameId === id && disposition === 'currentTab' && webOrigin(url)) set({ navigating: true });
    });
    cdp.on('Page.frameStartedNavigating', ({ frameId }) => frameId === id && set({ navigating: true }));
    cdp.on('Page.navigatedWithinDocument', ({ frameId, url }) => frameId === id && set({ url, navigating: false }));
    cdp.on('Page.frameNavigated', ({ frame }) => {
      if (frame.id !== id) return;
      this.#frames.clear();
      set({
        url: frame.url + (frame.urlFragment ?? ''),
        documents: this.documents + 1,
        navigating: false,
        phase: 'parsing',
      });
    });
    cdp.on('Page.domContentEventFired', () => set({ phase: 'loading' }));
    cdp.on('Page.loadEventFired', () => set({ phase: 'loaded' }));
    cdp.on('Page.frameStoppedLoading', ({ frameId }) => frameId === id && set({ navigating: false, phase: 'loaded' }));
    cdp.on('Page.javascriptDialogOpening', ({ type, message, url }) =>
      set({ dialog: { type, message: untrusted(webOrigin(url) ?? this.origin, clip(message, 2000)) } }),
    );
    cdp.on('Page.javascriptDialogClosed', () => set({ dialog: undefined }));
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

  /** The frame whose document issued `ref`. */
  frameOf(ref: string): FrameId {
    const frame = this.#frames.get(ref.replace(/\d+$/, ''));
    if (frame !== undefined) return frame;
    throw new Failure('stale_ref', `Ref ${ref} is not on the current page. Take a new snapshot.`);
  }

  async call<M extends keyof PageContract>(
    frame: FrameId,
    method: M,
    params: Params<PageContract, M>,
    signal: AbortSignal,
  ): Promise<Result<PageContract, M>> {
    const prefix = await this.#prefixes.take();
    const asked = this.port.callPage(frame, { method, params, prefix }).catch(() => {
      throwIfAborted(this.port.gone);
      throw new DocumentGone();
    });
    const reply = pageReplySchema.parse(await this.unlessDialog(asked, signal));
    if (reply.prefix !== prefix) this.#prefixes.giveBack(prefix);
    this.#frames.set(reply.prefix, frame);
    if (reply.error) throw Failure.fromWire(reply.error);
    return parseResult(pageContract, method, reply.result);
  }

  /** A dialog stops the page, so anything that waits on the page must stop waiting. */
  unlessDialog<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    return linked([signal], (own) => {
      const check = (): void => {
        if (!this.dialog) return;
        const message = `A dialog is open (${this.dialog.type}). Answer it with browser_handle_dialog.`;
        own.abort(new Failure('dialog_open', message, this.dialog.message));
      };
      check();
      return orAbort(work, own.signal).finally(this.changed.on(check));
    });
  }
}
