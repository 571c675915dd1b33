// A second Chromium on loopback, standing in for a remote provider.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export async function startProvider(world) {
  const { checks } = JSON.parse((await world.run('doctor', '--no-launch', '--json')).stdout);
  const [path] = /\/\S+/.exec(checks.find(({ name }) => name === 'browser').detail);
  const folder = mkdtempSync(join(world.folder, 'provider-'));
  const flags = [
    ...['--headless', '--remote-debugging-port=0', '--no-sandbox', '--no-first-run', '--window-size=1280,860'],
    ...['--disable-background-networking', '--disable-component-update', `--user-data-dir=${folder}`, 'about:blank'],
  ];
  const env = { PATH: process.env.PATH, HOME: folder };
  const browser = spawn(path, flags, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(browser, 'exit');
  world.defer(() => browser.kill() && ended);
  for await (const line of createInterface(browser.stderr)) {
    const url = /^DevTools listening on (\S+)/.exec(line)?.[1];
    if (!url) continue;
    browser.stderr.resume();
    return { url, port: Number(new URL(url).port) };
  }
  throw new Error('The provider did not start.');
}
