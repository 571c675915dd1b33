// Looks at each link of the chain from an agent to a page. It changes nothing in the data home.

import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { engines } from '../../../package.json';
import { within } from '../../../protocol/async.ts';
import { Failure, messageOf } from '../../../protocol/errors.ts';
import type { Home } from '../../base/home.ts';
import { installed, shellQuote } from '../../base/package.ts';
import { hasDisplay } from '../../capabilities/browser/launch/find-browser.ts';
import { manifestPath, manifestText } from '../../capabilities/browser/launch/manifest.ts';
import { refuseLinkedProfile } from '../../capabilities/browser/launch/profiles.ts';
import {
  browserChanges,
  chosenBrowser,
  storedWrapper,
  wrapperChanges,
  wrapperText,
} from '../../capabilities/browser/launch/seal.ts';
import { withRunningHost } from '../../frontends/sockets/owner-client.ts';
import { inspectConfig } from '../../kernel/config/file.ts';
import { fullDisks } from '../../platform/disks.ts';
import { platform } from '../../platform/index.ts';
import { CannotLook } from '../../platform/platform.ts';
import { runProgram } from '../../platform/programs.ts';
import { readDeclaration } from '../surface/declaration.ts';
import { declaredListener, undeclaredProcesses } from '../surface/live.ts';
import { listenersOf, ownProcesses, programOf } from '../surface/processes.ts';
import { builtManifest, extensionMismatches } from '../surface/static.ts';

export interface Check {
  name: string;
  state: 'ok' | 'warn' | 'fail' | 'unknown';
  detail: string;
  fix?: string;
}
type Outcome = Omit<Check, 'name'>;
type Look = (home: Home) => Outcome | Promise<Outcome>;

const ok = (detail: string): Outcome => ({ state: 'ok', detail });
const warn = (detail: string, fix: string): Outcome => ({ state: 'warn', detail, fix });
const fail = (detail: string, fix: string): Outcome => ({ state: 'fail', detail, fix });

const reinstall = 'Install the package again. In a checkout, run `npm run build`.';
const notYet = ok('not written yet: each launch writes it');
const answerMs = 5000;

const isOlder = (version: string, least: string): boolean => version.localeCompare(least, 'en', { numeric: true }) < 0;

const node: Look = () => {
  const least = engines.node.replace('>=', '');
  const detail = `${process.versions.node} at ${process.execPath}`;
  return isOlder(process.versions.node, least) ? fail(detail, `Install Node ${least} or later.`) : ok(detail);
};

const dataHome: Look = (home) => {
  if (existsSync(home.marker)) return ok(home.root);
  if (!existsSync(home.root) || readdirSync(home.root).length === 0) return ok(`${home.root} is made on first use`);
  return fail(`${home.root} holds other files`, 'Set CHAPERONE_HOME to an empty folder.');
};

const disk: Look = (home) => {
  const full = fullDisks([home.root, ...Object.keys(inspectConfig(home).sealed.workspaces)]);
  if (full.length === 0) return ok('the data home and the workspaces have room');
  return fail(full.join('; '), 'Free some space. Calls that cannot be logged or undone are refused until then.');
};

const config: Look = (home) => {
  const { stored } = inspectConfig(home);
  if (stored instanceof Failure) {
    return fail(stored.message, 'Mend the file, or go back to the sealed one: `chaperone config restore`.');
  }
  const counts = `${Object.keys(stored.sites).length} sites, ${Object.keys(stored.workspaces).length} workspaces`;
  const detail = `policy ${stored.policyProfile}, ${counts}`;
  return stored.paused ? warn(`${detail}; agents are paused`, '`chaperone config set paused false`') : ok(detail);
};

const seal: Look = (home) => {
  const { sealed, changes } = inspectConfig(home);
  const all = [...changes, ...browserChanges(home, sealed), ...wrapperChanges(home)];
  if (all.length === 0) return ok('nothing was changed outside Chaperone');
  return fail(all.join('; '), 'Keep this with `chaperone config accept`, or go back with `chaperone config restore`.');
};

const browserPath = (home: Home): string => chosenBrowser(home, inspectConfig(home).sealed);

const browser: Look = (home) => {
  const path = browserPath(home);
  if (!existsSync(path))
    return fail(`${path} is gone`, 'Install it again, or seal another: `chaperone config accept`.');
  if (process.getuid?.() !== 0) return ok(path);
  return warn(`${path} runs with --no-sandbox, because you are root`, 'Run Chaperone as an ordinary user.');
};

const display: Look = async () => {
  if (!hasDisplay()) {
    return warn(
      'there is none, so the browser runs headless',
      'Run `chaperone start` to answer approvals in a terminal.',
    );
  }
  const { BackgroundWindows } = await import('../../platform/x11/background-windows.ts');
  const life = new AbortController();
  try {
    await within(answerMs, BackgroundWindows.open(process.pid, life), () => {
      throw new Error('The display does not answer.');
    });
    return ok("the browser can open a window, and agents' windows stay in the background");
  } catch (error) {
    return warn(
      `a tab that an agent's page opens may take the keyboard for a moment. ${messageOf(error)}`,
      'To rule that out, give agents `--headless`.',
    );
  } finally {
    life.abort();
  }
};

const extension: Look = () => {
  const missing = Object.values(installed).find((path) => !existsSync(path));
  const problems = missing ? [`${missing} is missing`] : extensionMismatches(readDeclaration(), builtManifest());
  return problems.length > 0 ? fail(problems.join('; '), reinstall) : ok('has the declared permissions and no others');
};

const wrapper: Look = (home) => {
  const stored = storedWrapper(home);
  if (wrapperChanges(home).length > 0) return fail(`${home.wrapper} was changed`, '`chaperone config restore`');
  if (stored === undefined) return notYet;
  if (stored === wrapperText()) return ok(home.wrapper);
  return warn('names an earlier Node or package', "Launches renew it. Run `chaperone setup` for your client's entry.");
};

const manifest: Look = (home) => {
  refuseLinkedProfile(home);
  const path = manifestPath(home.profile);
  if (!existsSync(path)) return notYet;
  return readFileSync(path, 'utf8') === manifestText(home)
    ? ok(path)
    : fail(`${path} was changed`, '`chaperone setup`');
};

const socket: Look = async (home) => {
  const state = await withRunningHost(home, (host) => within(answerMs, host.call('state', {}), () => null));
  if (state === null) return fail('the host does not answer', 'End the host process; the next call starts another.');
  if (!state) return ok('no host is running: the first call starts one');
  const detail = `the host (pid ${state.pid}) answers`;
  if (!state.widening) return ok(detail);
  return warn(`${detail}, and holds back a change that allows more`, 'Confirm it in the popup or `chaperone start`.');
};

async function oldBubblewrap(program: string): Promise<Outcome | undefined> {
  if (basename(program) !== 'bwrap') return undefined;
  const version = (await runProgram(program, ['--version'])).replace('bubblewrap ', '');
  if (!isOlder(version, '0.12.0')) return undefined;
  return warn(
    `with bubblewrap ${version}, a command may get an empty file or folder made outside the sandbox (CVE-2026-87766)`,
    'Update bubblewrap to 0.12.0, unless your distribution has patched this version.',
  );
}

const sandbox: Look = async (home) => {
  const { workspaces } = inspectConfig(home).sealed;
  const probe = await platform.openSandbox(Object.keys(workspaces), home.root);
  if (probe.works) return (await oldBubblewrap(probe.program)) ?? ok(`${probe.program} ran a command`);
  const isNeeded = Object.values(workspaces).some(({ terminal }) => terminal);
  return (isNeeded ? fail : warn)(probe.problem, probe.fix);
};

const limits: Look = async (home) => {
  const { workspaces, limits: set } = inspectConfig(home).sealed;
  const probe = await platform.openSandbox(Object.keys(workspaces), home.root);
  if (!probe.works || !probe.gauge) return ok('this system can enforce none on memory, processes, /tmp or HOME');
  const measured = `${set.memoryMegabytes} MB of memory and ${set.processes} processes, measured ten times a second`;
  if (!probe.sizesScratch) return warn(`${measured}; none on /tmp and HOME`, 'Install bubblewrap 0.7 or later.');
  return ok(`${measured}; ${set.tmpMegabytes} MB in /tmp and ${set.homeMegabytes} MB in HOME, held by the kernel`);
};

const surface: Look = (home) => {
  const [declaration, own] = [readDeclaration(), ownProcesses(home)];
  const listeners = listenersOf(own);
  const undeclared = [
    ...undeclaredProcesses(declaration, own).map(({ pid, argv }) => `process ${pid} (${programOf(argv)})`),
    ...listeners.filter((found) => !declaredListener(declaration, home, found)).map(({ address }) => address),
  ];
  if (undeclared.length > 0) return fail(`undeclared: ${undeclared.join(', ')}`, '`chaperone stop`, and report it.');
  return ok(`${own.length} processes and ${listeners.length} listeners seen, none undeclared`);
};

const modes: Look = (home) => {
  if (!existsSync(home.marker)) return ok('nothing is stored yet');
  const below = (folder: string): string[] =>
    existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  const paths = [home.root, ...[home.root, home.audit, home.logs, home.run, home.state].flatMap(below)];
  // A lock is an empty folder that lasts a moment.
  const open = paths
    .filter((path) => !path.endsWith('.lock'))
    .filter((path) => {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return stats && !stats.isSymbolicLink() && (stats.mode & 0o077 || stats.uid !== process.getuid?.());
    });
  if (open.length === 0) return ok(`${paths.length} files and folders are yours alone`);
  const root = shellQuote(home.root);
  return fail(`not yours alone: ${open.join(', ')}`, `chown -R "$USER" ${root} && chmod -R go= ${root}`);
};

const launch: Look = async (home) => {
  const { tryBrowser } = await import('./trial.ts');
  try {
    return ok(`${await tryBrowser(browserPath(home), home)} started, and its extension reached the socket`);
  } catch (error) {
    const cause = messageOf(error);
    const fix = /sandbox|namespace/i.test(cause)
      ? "The browser's own sandbox cannot start. Allow user namespaces, or install its helper (chromium-sandbox)."
      : 'Use Chromium or Chrome 140 or later, with no policy against unpacked extensions or native messaging. Brave on macOS needs `chaperone install-host brave`.';
    return fail(cause, fix);
  }
};

const looks = {
  node,
  'data home': dataHome,
  disk,
  config,
  seal,
  modes,
  browser,
  display,
  extension,
  wrapper,
  manifest,
  socket,
  sandbox,
  limits,
  surface,
};

const fixOnError: Record<string, string> = {
  browser: 'Name one with `chaperone config set browser.path PATH`, or set it to "" to search PATH.',
  extension: reinstall,
};

async function run(home: Home, name: string, look: Look): Promise<Check> {
  try {
    return { name, ...(await look(home)) };
  } catch (error) {
    if (error instanceof CannotLook) return { name, state: 'unknown', detail: error.message };
    return { name, ...fail(messageOf(error), fixOnError[name] ?? 'Remove that cause, and run doctor again.') };
  }
}

/** With `start`, it also starts the browser, unless a check has shown that this is futile or unsafe. */
export async function diagnose(home: Home, start: boolean): Promise<Check[]> {
  const checks = await Promise.all(Object.entries(looks).map(([name, look]) => run(home, name, look)));
  const blocked = checks.some(({ name, state }) => state === 'fail' && ['browser', 'seal', 'extension'].includes(name));
  return start && !blocked ? [...checks, await run(home, 'launch', launch)] : checks;
}
