import { within } from '../../../protocol/async.ts';
import { Failure } from '../../../protocol/errors.ts';
import { installed } from '../../base/package.ts';
import { AgentWindows } from './agent-windows.ts';
import type { Downloads } from './downloads.ts';
import { driverServices } from './driver-services.ts';
import { ExtensionLink } from './extension-link.ts';
import { launchBrowser } from './launch/launch.ts';
import type { BrowserParts } from './parts.ts';
import type { Running } from './pool.ts';
import { Tabs } from './tabs.ts';
import { Visits } from './visits.ts';
import { reviveExtension, watchPulse } from './watchdog.ts';

const startMs = 30_000;
const closeMs = 3000;

/** No page and no agent can open this address, so a tab that starts there was opened by hand. */
const isNewTabPage = (url: string): boolean => /^(?:chrome|edge|brave):\/\/new-?tab/.test(url);

/** One launch of the dedicated browser. */
export interface LocalBrowser extends Running {
  driver: ExtensionLink;
  headless: boolean;
}

export function startLocalBrowser(
  path: string,
  headless: boolean,
  parts: BrowserParts,
  downloads: Downloads,
): LocalBrowser {
  const { home, log } = parts;
  const life = new AbortController();
  const driver = new ExtensionLink(
    parts.connectOwner,
    { ...driverServices(() => tabs, parts), enterWindow: ({ window }) => windows?.enter(window) },
    life.signal,
  );
  const { cdp, exited, kill } = launchBrowser(path, home, headless, driver.secret);
  void exited.then((cause) => life.abort(cause));
  const tabs: Tabs = new Tabs(cdp, {
    holderOf: ({ url }) => (isNewTabPage(url) ? 'owner' : undefined),
    openerOf: (tab) => driver.call('openerOf', { tab }),
    ...(headless ? {} : { openWindow: () => driver.call('openWindow', {}) }),
  });
  tabs.taken.on(({ id }) => driver.tell('release', { tab: id }));
  const windows: AgentWindows | undefined = headless
    ? undefined
    : new AgentWindows({ cdp, driver, tabs, log, ended: life.signal });
  driver.lost.on(() =>
    reviveExtension(cdp, driver, tabs).catch((error: unknown) => log.debug({ err: error }, 'no revival')),
  );
  const ping = (): Promise<void> => driver.call('ping', {});
  watchPulse(ping, life.signal, () => {
    log.warn('the browser does not answer, and is ended');
    kill();
  });
  const visits = new Visits(tabs);

  const steps = Promise.all([
    cdp.send('Target.setDiscoverTargets', { discover: true }),
    parts.guard({ cdp, tabs, setFence: (fence) => driver.call('setFence', fence) }),
    downloads.watch({ cdp, tabs }, exited),
    cdp.send('Extensions.loadUnpacked', { path: installed.extension }),
  ]);
  const ready = within(startMs, steps, () => {
    throw new Failure('browser_unavailable', `The browser did not start within ${startMs / 1000} s.`);
  }).then(
    () => {},
    async (error: unknown) => {
      kill();
      await exited;
      throw error;
    },
  );

  const close = async (): Promise<void> => {
    // A clean exit is what saves the owner's logins to disk.
    cdp.send('Browser.close').catch(() => {});
    await within(closeMs, exited, kill);
    await exited;
  };
  return { cdp, driver, tabs, visits, windows, headless, ready, exited, ping, close };
}
