// The long-lived role of the native host.
import { parseArgs } from 'node:util';
import { pino } from 'pino';
import { findHome, prepareHome } from './home.ts';
import { runHost } from './host.ts';
import { hostLogStream } from './host-log.ts';
import { claimSockets } from './transport/listen.ts';

const { values } = parseArgs({ options: { headless: { type: 'boolean' }, stay: { type: 'boolean' } } });
const home = findHome();
prepareHome(home);
const log = pino({ base: { pid: process.pid } }, hostLogStream(home));
process.on('unhandledRejection', (error) => log.error({ err: error }, 'unhandled rejection'));
process.on('uncaughtExceptionMonitor', (error) => log.fatal({ err: error }, 'the host is ending'));

const sockets = await claimSockets(home);
if (sockets) {
  process.stdout.on('error', () => {}).write('ready\n');
  await runHost(home, sockets, values, log);
}
process.exit(0);
