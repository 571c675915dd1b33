import type { Logger } from 'pino';
import { within } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Traffic } from '../guard/traffic.ts';
import type { Home } from '../home.ts';
import { installed } from '../install/package.ts';
import type { Judge } from '../judge.ts';
import type { Connection } from './agent-tab.ts';
import { ExtensionLink, type TakeSeat } from './extension-link.ts';
import { launchBrowser } from './launch.ts';
import { guardRequests } from './request-guard.ts';
import { Tabs } from './tabs.ts';
import { Visits } from './visits.ts';

const startMs = 30_000;
const closeMs = 3000;

export interface LocalParts {
  home: Home;
  log: Logger;
  judge: Judge;
  traffic: Traffic;
  takeSeat: TakeSeat;
  reservePrefixes(): string[];
}

/** One launch of the dedicated browser. */
export interface LocalBrowser extends Connection {
  driver: ExtensionLink;
  headless: boolean;
  /** Resolves once the guard is up and the extension is loaded. No tab may be opened before. */
  ready: Promise<void>;
  exited: Promise<Failure>;
  close(): Promise<void>;
}

export function startLocalBrowser(path: string, headless: boolean, parts: LocalParts): LocalBrowser {
  const { home, log, judge } = parts;
  const life = new AbortController();
  const driver = new ExtensionLink(parts.takeSeat, parts.reservePrefixes, life.signal);
  const { cdp, exited, kill } = launchBrowser(path, home, headless, driver.secret);
  void exited.then((cause) => life.abort(cause));
  const tabs = new Tabs(cdp, (tab) => driver.call('openerOf', { tab }));
  const visits = new Visits(tabs);

  const steps = Promise.all([
    cdp.send('Target.setDiscoverTargets', { discover: true }),
    guardRequests({
      cdp,
      tabs,
      visits,
      judge,
      log,
      traffic: parts.traffic,
      setFence: (fence) => driver.call('setFence', fence),
    }),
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
  return { cdp, driver, tabs, visits, headless, ready, exited, close };
}
