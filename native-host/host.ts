// Wires the long-lived host together.

import { watch } from 'node:fs';
import type { Logger } from 'pino';
import { deferred } from '../protocol/async.ts';
import { Approvals } from './approvals/approvals.ts';
import { GrantBook } from './approvals/grant-book.ts';
import { OwnerDesk } from './approvals/owner-desk.ts';
import { trailConfig } from './audit/config-trail.ts';
import { AuditLog } from './audit/log.ts';
import { Browser } from './browser/browser.ts';
import { Downloads } from './browser/downloads.ts';
import { Handovers } from './browser/handovers.ts';
import { prefixSource } from './browser/prefixes.ts';
import { Checkpoints } from './checkpoints/checkpoints.ts';
import { LiveConfig } from './config/live.ts';
import { Devtools } from './devtools/devtools.ts';
import { Gate } from './gate.ts';
import { Traffic } from './guard/traffic.ts';
import type { Home } from './home.ts';
import { Judge } from './judge.ts';
import { Provenance } from './provenance/provenance.ts';
import { Runner } from './sandbox/runner.ts';
import type { Services } from './services.ts';
import { Sessions } from './sessions.ts';
import { Terminals } from './terminal/terminals.ts';
import { tools } from './tools/index.ts';
import { accept, type Sockets } from './transport/listen.ts';
import type { HostOptions } from './transport/reach-host.ts';
import { serveAgent } from './transport/serve-agent.ts';
import { serveOwner } from './transport/serve-owner.ts';
import { Files } from './workspace/files.ts';

const firstClientMs = 10_000;
const lingerMs = 1000;

/** Serves until it is stopped or no longer needed, then closes the browser. */
export async function runHost(home: Home, sockets: Sockets, options: HostOptions, log: Logger): Promise<void> {
  const config = new LiveConfig(home);
  const audit = new AuditLog(home);
  const sessions = new Sessions();
  const approvals = new Approvals();
  const grants = new GrantBook(config);
  const judge: Judge = new Judge(grants, audit, (session) => browser.visiting(session));
  const traffic: Traffic = new Traffic({
    config,
    grants,
    sessions,
    approvals,
    judge,
    tabsOf: (session) => browser.tabsOf(session),
    visiting: (session) => browser.visiting(session),
    isPopupOpen: () => desk.isAttended('popup'),
    ask: (request, ownerIsThere) => gate.ask(request, ownerIsThere),
  });
  const downloads = new Downloads(home.downloads, judge);
  const browser: Browser = new Browser({
    downloads,
    traffic,
    home,
    log,
    config,
    sessions,
    judge,
    headless: options.headless ?? false,
    takeSeat: (update) => desk.seat('popup', update),
    reservePrefixes: prefixSource(home),
  });
  const checkpoints = new Checkpoints(home, () => config.lastGood);
  const runner = new Runner({ home, config, grants, judge, audit });
  const services: Services = {
    home,
    log,
    config,
    audit,
    sessions,
    approvals,
    grants,
    judge,
    traffic,
    provenance: new Provenance(home.provenance),
    browser,
    devtools: new Devtools(browser, judge, traffic),
    downloads,
    handovers: new Handovers(browser, sessions),
    checkpoints,
    runner,
    terminals: new Terminals(home),
    files: new Files(home, config, checkpoints),
  };
  const desk = new OwnerDesk(services);
  const gate = new Gate(tools, services, desk);
  for (const cleared of [services.files.changing, checkpoints.restoring])
    cleared.on(({ paths, done }) => runner.permit(paths, done));
  sessions.changed.on(() => approvals.prune());
  trailConfig(home, config, audit, log);
  watch(home.root, () => config.refresh());

  const stopped = deferred<void>();
  const stop = (): void => stopped.resolve();
  let idle = options.stay ? undefined : setTimeout(stop, firstClientMs);
  const isNeeded = (): boolean => Boolean(options.stay) || sessions.all.length > 0 || desk.isAttended('console');
  const stopWhenIdle = (): void => {
    clearTimeout(idle);
    idle = isNeeded() ? undefined : setTimeout(stop, lingerMs);
  };
  sessions.changed.on(stopWhenIdle);
  desk.attendanceChanged.on(stopWhenIdle);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, stop);

  // While the browser is closing, a new client waits and then starts the next host, which finds the profile free.
  let serving = true;
  accept(sockets['relay.sock'], (socket) => browser.acceptRelay(socket));
  accept(sockets['owner.sock'], (socket) => serveOwner(socket, desk, gate, services, stop));
  accept(sockets['agent.sock'], (socket) =>
    serving ? serveAgent(socket, gate, services) : socket.on('error', () => {}),
  );

  await stopped.promise;
  serving = false;
  for (const session of sessions.all) sessions.close(session);
  await runner.close();
  await browser.close();
  for (const server of Object.values(sockets)) server.close();
}
