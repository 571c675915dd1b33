// Starts the real browser on a throwaway profile, to see the whole chain work: browser, extension, manifest, wrapper,
// Node, relay and socket.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { within } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import { launchBrowser } from '../browser/launch.ts';
import { type Home, homeAt, prepareHome } from '../home.ts';
import { installed } from './package.ts';
import { makeScratch, removeTree } from './scratch.ts';

const trialMs = 30_000;
const closeMs = 3000;

/** Resolves with the browser's name and version once its extension has reached the socket. */
export async function tryBrowser(path: string, owner: Home): Promise<string> {
  const home = homeAt(makeScratch({ ...owner, profile: join(owner.root, `trial-${process.pid}`) }));
  const server = createServer((socket) => socket.destroy());
  try {
    prepareHome(home);
    await once(server.listen(join(home.run, 'relay.sock')), 'listening');
    const { cdp, exited, kill } = launchBrowser(path, home, true, randomBytes(32).toString('hex'));
    const steps = Promise.all([
      cdp.send('Browser.getVersion'),
      cdp.send('Extensions.loadUnpacked', { path: installed.extension }),
      Promise.race([once(server, 'connection'), exited.then((cause) => Promise.reject(cause))]),
    ]);
    try {
      const [{ product }] = await within(trialMs, steps, () => {
        throw new Failure('timeout', `The extension did not reach the host within ${trialMs / 1000} s.`);
      });
      return product;
    } finally {
      cdp.send('Browser.close').catch(() => {});
      await within(closeMs, exited, kill);
      await exited;
    }
  } finally {
    server.close();
    removeTree(home.root);
  }
}
