import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { within } from '../../../protocol/async.ts';
import type { Cdp } from '../../../protocol/cdp.ts';
import { Session } from '../../kernel/sessions.ts';
import type { BackgroundWindows } from '../../platform/x11/background-windows.ts';
import type { ExtensionLink } from './extension-link.ts';
import { isOwners, type TabRecord, type Tabs } from './tabs.ts';

/** A desktop that hangs must not stop the agents. */
const desktopMs = 3000;

interface Parts {
  cdp: Cdp;
  driver: ExtensionLink;
  tabs: Tabs;
  log: Logger;
  ended: AbortSignal;
}

async function openDesktop({ cdp, log, ended }: Parts): Promise<BackgroundWindows | undefined> {
  const life = new AbortController();
  ended.addEventListener('abort', () => life.abort());
  try {
    const { processInfo } = await cdp.send('SystemInfo.getProcessInfo');
    const { BackgroundWindows } = await import('../../platform/x11/background-windows.ts');
    return await BackgroundWindows.open(processInfo.find(({ type }) => type === 'browser')?.id ?? 0, life);
  } catch (error) {
    life.abort();
    log.info({ err: error }, "agents' windows cannot be kept in the background");
    return undefined;
  }
}

/** Keeps what agents' pages open away from the owner's keyboard, in a browser that has windows. */
export class AgentWindows {
  readonly #parts: Parts;
  readonly #desktop: Promise<BackgroundWindows | undefined>;
  readonly #turns = pLimit(1);
  /** The desktop's number for each of the browser's windows. */
  #numbers = new Map<number, number | undefined>();
  #updated: Promise<void> = Promise.resolve();

  constructor(parts: Parts) {
    const { driver, tabs } = parts;
    this.#parts = parts;
    this.#desktop = openDesktop(parts);
    driver.connected.on(async () => {
      driver.tell('spareFocus', { keptInBackground: false });
      if (await this.#desktop) driver.tell('spareFocus', { keptInBackground: true });
    });
    void this.#desktop.then((desktop) => desktop?.changed.on(() => this.#update()));
    tabs.acquired.on(() => this.#update());
    tabs.taken.on(() => this.#update());
  }

  /** A page opens its tabs in front of the others in its window, so an agent's tab first leaves one that shows the owner's. */
  async beforeAction({ id }: TabRecord): Promise<void> {
    const { driver, tabs } = this.#parts;
    const owners = tabs.all.filter(isOwners).map((tab) => tab.id);
    if (owners.length > 0 && (await driver.call('moveFromBehind', { tab: id, owners }))) this.#update();
    await within(desktopMs, this.#updated, () => {});
  }

  /** Lets a window have the keyboard, because the owner has asked for it. */
  async enter(window: number): Promise<void> {
    const number = this.#numbers.get(window);
    const entered = this.#desktop.then((desktop) => (number === undefined ? undefined : desktop?.enter(number)));
    await within(desktopMs, entered, () => {});
  }

  async showToOwner({ id: targetId }: TabRecord): Promise<void> {
    const { cdp } = this.#parts;
    await this.enter((await cdp.send('Browser.getWindowForTarget', { targetId })).windowId);
    await cdp.send('Target.activateTarget', { targetId });
  }

  #update(): void {
    if (this.#turns.pendingCount > 0) return;
    this.#updated = this.#turns(() => this.#markWindows()).catch((error: unknown) =>
      this.#parts.log.debug({ err: error }, 'windows not marked'),
    );
  }

  /** The extension sees no incognito or guest window. `ordinary` are tabs that it does see. */
  async #privateWindows(ordinary: string[]): Promise<number[]> {
    const { cdp } = this.#parts;
    const pages = (await cdp.send('Target.getTargets', {})).targetInfos.filter(({ type }) => type === 'page');
    const context = pages.find(({ targetId }) => ordinary.includes(targetId))?.browserContextId;
    const windows = pages
      .filter(({ browserContextId }) => browserContextId !== context)
      .map(({ targetId }) => cdp.send('Browser.getWindowForTarget', { targetId }).catch(() => undefined));
    return [...new Set((await Promise.all(windows)).flatMap((window) => window?.windowId ?? []))];
  }

  async #markWindows(): Promise<void> {
    const { driver, tabs } = this.#parts;
    const desktop = await this.#desktop;
    if (!desktop) return;
    const seen = await driver.call('listWindows', {});
    const numbers = await desktop.list();
    const unseen = seen.length < numbers.length ? await this.#privateWindows(seen.flatMap(({ tabs }) => tabs)) : [];
    const windows = [...seen, ...unseen.map((id) => ({ id, tabs: [] }))].sort((a, b) => a.id - b.id);
    // Neither side knows the other's numbers, but both count up. While they differ, a further change is on its way.
    if (windows.length !== numbers.length) return;
    this.#numbers = new Map(windows.map(({ id }, index) => [id, numbers[index]]));
    const isAgents = (tab: string): boolean => tabs.get(tab)?.holder instanceof Session;
    await desktop.keep(numbers.filter((_, index) => windows[index]?.tabs.some(isAgents)));
  }
}
