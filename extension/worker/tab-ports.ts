import browser from 'webextension-polyfill';
import type { TabPort } from '../../driver/ports.ts';
import { Emitter } from '../../protocol/async.ts';
import { Cdp, keepPainting } from '../../protocol/cdp.ts';
import type { Failure } from '../../protocol/errors.ts';
import { FocusGuard } from './focus-guard.ts';
import type { HostLink } from './host-link.ts';
import { PageLine } from './page-line.ts';
import { tabClosed as closed, UnreachableTabs } from './unreachable-tabs.ts';
import { WindowGuard } from './window-guard.ts';
import { onceOwnerElsewhere, tabIdOf } from './windows.ts';

/** The driver's ports, over `chrome.debugger` and the content script. The host names tabs by DevTools target id. */
export class TabPorts {
  readonly #attached = new Map<number, { cdp: Cdp; life: AbortController; announced: TabPort['announced'] }>();
  readonly #unreachable = new UnreachableTabs((tabId) => void this.#lose(tabId, this.#attached.get(tabId)?.life));
  /** For a tab that the debugger has lost, the cause. */
  readonly #losses = new WeakMap<AbortController, Promise<Failure>>();
  readonly #openers = new Map<number, number>();
  readonly #focusGuard: FocusGuard = new FocusGuard((id, isFocused) => this.#windowGuard.correct(id, isFocused));
  readonly #windowGuard: WindowGuard;

  constructor(focus: (windowId: number) => Promise<void>) {
    this.#windowGuard = new WindowGuard((tabId) => this.#focusGuard.enabled && this.#attached.has(tabId), focus);
    chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) =>
      this.#attached.get(tabId)?.cdp.emit(method, params, sessionId),
    );
    chrome.debugger.onDetach.addListener(({ tabId = -1 }) => void this.#lose(tabId, this.#attached.get(tabId)?.life));
    browser.tabs.onActivated.addListener(() => {
      for (const tabId of this.#attached.keys()) this.#watchPainting(tabId);
    });
    chrome.runtime.onMessage.addListener((token: unknown, { tab, frameId: frame }) => {
      if (typeof token === 'string' && frame) this.#attached.get(tab?.id ?? -1)?.announced.emit({ token, frame });
    });
    browser.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) => {
      this.#openers.set(tabId, sourceTabId);
    });
    browser.tabs.onRemoved.addListener((tabId) => void this.#openers.delete(tabId));
  }

  async attach(target: string, host: HostLink): Promise<TabPort> {
    const tabId = await tabIdOf(target);
    if (tabId === undefined) throw closed();
    // An earlier run of this worker may have left the tab attached.
    await chrome.debugger.detach({ tabId }).catch(() => {});
    await this.#unreachable.attach(tabId);
    const life = new AbortController();
    const cdp = new Cdp(
      this.#focusGuard.around(tabId, (method, params, sessionId) =>
        chrome.debugger.sendCommand({ tabId, sessionId }, method, { ...params }).catch(async (error: unknown) => {
          // A closing tab fails its commands before `onDetach` says why.
          const isDetached = !sessionId && /Detached while handling|Cannot attach to this target/.test(String(error));
          throw isDetached || this.#losses.has(life) ? await this.#lose(tabId, life) : error;
        }),
      ),
    );
    const announced: TabPort['announced'] = new Emitter();
    this.#attached.set(tabId, { cdp, life, announced });
    this.#watchPainting(tabId);
    let line: PageLine | undefined;
    // The old document's channel can close later than this.
    cdp.on('Page.frameNavigated', ({ frame }) => {
      if (frame.id === target) line = undefined;
    });
    return {
      cdp,
      announced,
      topFrame: 0,
      gone: life.signal,
      callPage: (frame, request) => {
        if (frame !== 0) return browser.tabs.sendMessage(tabId, request, { frameId: Number(frame) });
        if (!line?.isOpen) line = new PageLine(tabId);
        return line.call(request);
      },
      mayRead: (origin) => host.peer.call('mayRead', { tab: target, origin }),
      chooserOpened: () => host.peer.tell('chooserOpened', { tab: target }),
      onceOwnerElsewhere: (step, signal) => {
        if (this.#focusGuard.enabled) onceOwnerElsewhere(tabId, step, signal);
      },
      show: async () => void (await browser.tabs.update(tabId, { active: true })),
    };
  }

  async openerOf(target: string): Promise<string | null> {
    const targets = await chrome.debugger.getTargets();
    const opener = this.#openers.get(targets.find(({ id }) => id === target)?.tabId ?? -1) ?? -1;
    return targets.find(({ tabId }) => tabId === opener)?.id ?? null;
  }

  async release(target: string): Promise<void> {
    const tabId = await tabIdOf(target);
    if (tabId === undefined || !this.#attached.has(tabId)) return;
    this.#drop(tabId);
    await chrome.debugger.detach({ tabId });
    // The owner gets the browser's prompts again. A tab that shows no web page has nobody to tell.
    await browser.tabs.sendMessage(tabId, 'released').catch(() => {});
  }

  spareFocus(keptInBackground: boolean): void {
    this.#focusGuard.enabled = true;
    this.#windowGuard.keptInBackground = keptInBackground;
  }

  async #lose(tabId: number, life: AbortController | undefined): Promise<Failure> {
    if (!life || life.signal.aborted) return life?.signal.reason ?? closed();
    const loss = this.#losses.get(life) ?? this.#unreachable.causeOfLoss(tabId);
    this.#losses.set(life, loss);
    life.abort(await loss);
    if (this.#attached.get(tabId)?.life === life) this.#attached.delete(tabId);
    return loss;
  }

  #drop(tabId: number): void {
    this.#attached.get(tabId)?.life.abort(closed());
    this.#attached.delete(tabId);
  }

  #watchPainting(tabId: number): void {
    const cdp = this.#attached.get(tabId)?.cdp;
    if (cdp)
      browser.tabs
        .get(tabId)
        .then(({ active }) => active || keepPainting(cdp))
        .catch(() => {});
  }
}
