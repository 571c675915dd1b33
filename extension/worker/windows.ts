// The browser's windows, for the host, which names tabs by DevTools target id.
import browser from 'webextension-polyfill';
import type { HostLink } from './host-link.ts';
import { tabClosed } from './unreachable-tabs.ts';

export const tabIdOf = async (target: string): Promise<number | undefined> =>
  (await chrome.debugger.getTargets()).find(({ id }) => id === target)?.tabId;

async function targetsOf(tabs: browser.Tabs.Tab[] = []): Promise<string[]> {
  const targets = await chrome.debugger.getTargets();
  return targets.filter(({ tabId }) => tabs.some(({ id }) => id === tabId)).map(({ id }) => id);
}

/** A window manager may put even an inactive window on top, until it is lowered. */
async function createBehind(content: browser.Windows.CreateCreateDataType): Promise<browser.Windows.Window> {
  const window = await browser.windows.create({ ...content, focused: false });
  if (window.id !== undefined) await browser.windows.update(window.id, { focused: false });
  return window;
}

export async function openWindow(): Promise<string> {
  const [target] = await targetsOf((await createBehind({ url: 'about:blank' })).tabs);
  if (!target) throw tabClosed();
  return target;
}

export async function listWindows(): Promise<{ id: number; tabs: string[] }[]> {
  const all = await browser.windows.getAll({ populate: true, windowTypes: ['normal'] });
  const windows = await Promise.all(all.map(async ({ id = -1, tabs }) => ({ id, tabs: await targetsOf(tabs) })));
  return windows.sort((a, b) => a.id - b.id);
}

export async function moveFromBehind(target: string, owners: string[]): Promise<boolean> {
  const tabId = await tabIdOf(target);
  if (tabId === undefined) return false;
  const { windowId } = await browser.tabs.get(tabId);
  const [front = target] = await targetsOf(await browser.tabs.query({ windowId, active: true }));
  if (front === target || !owners.includes(front)) return false;
  await createBehind({ tabId });
  return true;
}

export function onceOwnerElsewhere(tabId: number, step: () => Promise<void>, signal: AbortSignal): void {
  const { onFocusChanged } = browser.windows;
  const check = async (entered?: number): Promise<void> => {
    const [{ windowId }, all] = await Promise.all([browser.tabs.get(tabId), browser.windows.getAll()]);
    // A window that the owner enters while a dialog blocks it does not call itself focused.
    const owners = all.find(({ id, focused }) => (focused || id === entered) && id !== windowId);
    if (owners?.id === undefined || !onFocusChanged.hasListener(listener)) return;
    onFocusChanged.removeListener(listener);
    await step();
    if (!owners.focused) await browser.windows.update(owners.id, { focused: true });
  };
  const listener = (entered?: number): void => void check(entered).catch(() => onFocusChanged.removeListener(listener));
  onFocusChanged.addListener(listener);
  signal.addEventListener('abort', () => onFocusChanged.removeListener(listener));
  listener();
}

/** For the owner. The host may be keeping the window in the background. */
export async function focusWindow(host: HostLink, window: number): Promise<void> {
  await host.peer.call('enterWindow', { window }).catch(() => {});
  await browser.windows.update(window, { focused: true });
}
