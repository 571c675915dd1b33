// The long-lived role of the native host.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { destination, pino } from 'pino';
import { findHome, prepareHome } from './home.ts';
import { runHost } from './host.ts';
import { redactUrls } from './output/redact.ts';
import { claimSockets } from './transport/listen.ts';

const { values } = parseArgs({ options: { headless: { type: 'boolean' }, stay: { type: 'boolean' } } });
const home = findHome();
prepareHome(home);
const file = destination({ dest: join(home.logs, 'host.log'), mode: 0o600, sync: true });
const log = pino({ base: { pid: process.pid }, hooks: { streamWrite: redactUrls } }, file);
process.on('unhandledRejection', (error) => log.error({ err: error }, 'unhandled rejection'));
process.on('uncaughtExceptionMonitor', (error) => log.fatal({ err: error }, 'the host is ending'));

const sockets = await claimSockets(home);
if (sockets) {
  process.stdout.on('error', () => {}).write('ready\n');
  await runHost(home, sockets, values, log);
}
process.exit(0);
