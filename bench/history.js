// How soon the owner sees what was done, with a log of 200,000 records. The panel's part needs Xvfb.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import CDP from 'chrome-remote-interface';
import which from 'which';
import { World } from '../test/support/stage.js';

const count = 200_000;
const rounds = 5;
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1].toFixed(0);

const url = 'https://shop.example.com/orders';
const calls = [
  { tool: 'browser_snapshot', args: {}, effects: [{ kind: 'read', url }] },
  { tool: 'fs_read', args: { path: 'a.js' }, effects: [{ kind: 'fileRead', path: '/app/a.js' }] },
  {
    tool: 'browser_click',
    args: { target: 'e4' },
    effects: [{ kind: 'input', url, action: 'click', element: 'button "Send"' }],
  },
  { tool: 'page.request', effects: [{ kind: 'request', method: 'POST', url, page: url, fields: 'note: Tea' }] },
  { tool: 'fs_write', args: { path: 'a.js' }, effects: [{ kind: 'fileWrite', path: '/app/a.js' }] },
];

/** Writes segments of ten agents' records that end now, in the format that docs/policy.md gives. */
function writeLog(home, hours) {
  mkdirSync(join(home, 'audit'), { recursive: true });
  const now = Date.now();
  let [hash, lines] = ['0'.repeat(64), ''];
  for (let seq = 1; seq <= count; seq++) {
    const time = new Date(now - (hours * 3_600_000 * (count - seq)) / count);
    const client = `bench #0000000${Math.floor(seq / 100) % 10}`;
    const entry = { client, ...calls[seq % calls.length], decision: 'allow', rule: 'site.act', outcome: 'ok' };
    const body = JSON.stringify({ v: 1, seq, time, ...entry, prev: hash }).slice(0, -1);
    hash = createHash('sha256').update(body).digest('hex');
    lines += `${body},"hash":"${hash}"}\n`;
    if (seq % 40_000 > 0) continue;
    writeFileSync(
      join(home, 'audit', seq < count ? `audit-${String(seq).padStart(12, '0')}.jsonl` : 'audit.jsonl'),
      lines,
    );
    lines = '';
  }
  writeFileSync(join(home, 'state/audit.head'), `v1 ${String(count).padStart(12, '0')} ${hash}\n`);
}

async function timeReport(world, label) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    await world.cli('report', '--since', '1h');
    times.push(performance.now() - start);
  }
  console.log(`report --since 1h, ${label}: ${median(times)} ms`);
}

/** Evaluates in the first target whose address ends so, once there is one. */
async function inTarget(port, ending, expression) {
  for (const deadline = Date.now() + 20_000; Date.now() < deadline; ) {
    const target = (await CDP.List({ host: '127.0.0.1', port })).find((each) => each.url.endsWith(ending));
    if (!target) continue;
    const cdp = await CDP({ target: target.webSocketDebuggerUrl, local: true });
    const options = { expression, awaitPromise: true, returnByValue: true, userGesture: true };
    const reply = await cdp.send('Runtime.evaluate', options).catch(() => undefined);
    await cdp.close();
    if (reply && !reply.exceptionDetails) return reply.result.value;
  }
  throw new Error(`Nothing answered at ${ending}.`);
}

const until = (find) =>
  `new Promise(function look(done) { const found = ${find}; found ? done(found) : setTimeout(look, 2, done) })`;

async function timePanel(world) {
  const display = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1400x1000x24']);
  world.defer(() => display.kill());
  world.env.DISPLAY = `:${String((await once(display.stdout, 'data'))[0]).trim()}`;
  const script = join(world.folder, 'browser.sh');
  writeFileSync(script, `#!/bin/sh\nexec '${which.sync('chromium')}' --remote-debugging-port=0 "$@"\n`, {
    mode: 0o700,
  });
  await world.cli('config', 'set', 'browser.path', script);
  const site = await world.site({}, 'read');
  await (await world.agent()).ok('browser_navigate', { url: site.origin });
  const port = Number(readFileSync(join(world.home, 'profile/DevToolsActivePort'), 'utf8').split('\n')[0]);
  const id = await inTarget(port, 'background.js', 'chrome.windows.getLastFocused().then(({ id }) => id)');
  const painted = until(`performance.getEntriesByName('first-contentful-paint')[0]?.startTime`);
  const times = [];
  for (let round = 0; round < rounds; round++) {
    if (round > 0) await inTarget(port, 'sidepanel.html', 'void setTimeout(close)');
    await pause(1500);
    const openPopup = `chrome.windows.update(${id}, { focused: true }).then(() => chrome.action.openPopup())`;
    await inTarget(port, 'background.js', openPopup);
    await inTarget(port, 'popup.html', painted);
    await inTarget(port, 'popup.html', `void chrome.sidePanel.open({ windowId: ${id} }).then(() => close())`);
    // To look for the panel while it loads would slow it down.
    await pause(1500);
    times.push(await inTarget(port, 'sidepanel.html', painted));
  }
  const first = times[0].toFixed(0);
  console.log(`the panel's first screen, from the start of its load: ${median(times)} ms (${first} ms the first time)`);
  const history = `(async () => {
    const start = performance.now();
    [...document.querySelectorAll('nav button')].find((each) => each.textContent.includes('History')).click();
    await ${until(`document.querySelector('.entry')`)};
    return performance.now() - start;
  })()`;
  console.log(`its History, the last day: ${(await inTarget(port, 'sidepanel.html', history)).toFixed(0)} ms`);
}

const world = new World();
try {
  await world.cli('site', 'allow', 'example.com');
  writeLog(world.home, 0.9);
  await timeReport(world, 'all 200,000 records in that hour');
  writeLog(world.home, 168);
  await timeReport(world, '200,000 records over a week');
  await timePanel(world);
} finally {
  await world.close();
}
