// What the devtools set costs a navigation, and whether a flood of messages or requests grows the host.
// Each part stops at a deadline and says how far it got. With `--full`, it runs to the end.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { World } from '../test/support/stage.js';

const rounds = 30;
const flood = 100_000;
const partMs = process.argv.includes('--full') ? Infinity : 15_000;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const row = (name, figure, target = '') => console.log(`${name.padEnd(44)}${figure.padEnd(34)}${target}`);

const assets = Array.from({ length: 10 }, (_, n) => `<script src="/script?${n}"></script>`).join('');
const links = Array.from({ length: 100 }, (_, n) => `<p><a href="/?${n}">Link ${n}</a></p>`).join('');

/** Does `step` in batches, and reports a fifth of the way through and at the end. */
const floodPage = (step) => `<script type="module">
  let done = 0;
  for (const share of [0.2, 1]) {
    for (; done < share * ${flood} && performance.now() < share * ${partMs}; done += 500) {
      await Promise.all(Array.from({ length: 500 }, () => ${step}));
      await new Promise((resolve) => setTimeout(resolve));
    }
    await fetch('/progress?' + done);
  }
</script>`;

const world = new World();
try {
  const site = await world.site(
    {
      '/': `<title>Page</title>${assets}${links}`,
      '/script': (_, response) => response.setHeader('content-type', 'text/javascript').end('console.log("loaded")'),
      '/progress': ({ url }, response) => site.server.emit('progress', url.split('?')[1], response),
      '/logs': floodPage('console.log("message", { done })'),
      // Requests that need no server reach the recorder faster than any that do.
      '/fetches': floodPage('fetch("data:,").then((answer) => answer.text())'),
    },
    'act',
  );
  const agents = { off: await world.agent(), on: await world.agent('--tools', 'devtools') };
  const times = { off: [], on: [] };
  const end = performance.now() + partMs;
  for (let round = -2; round < rounds && (round < 3 || performance.now() < end); round++) {
    for (const [name, agent] of Object.entries(agents)) {
      const start = performance.now();
      await agent.ok('browser_navigate', { url: `${site.origin}/?${round}` });
      if (round >= 0) times[name].push(performance.now() - start);
    }
  }
  const [off, on] = [median(times.off), median(times.on)];
  row(`navigation, set off (median of ${times.off.length})`, `${off.toFixed(1)} ms`);
  row('navigation, set on', `${on.toFixed(1)} ms, ${(on / off).toFixed(2)}× off`, 'target: 1.2× at most');

  const { pid } = await world.json('status');
  const hostMb = () => Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024);
  for (const [name, tool] of [
    ['logs', 'browser_console_messages'],
    ['fetches', 'browser_network_requests'],
  ]) {
    const [counts, sizes] = [[0], [hostMb()]];
    const opened = agents.on.call('browser_navigate', { url: `${site.origin}/${name}` });
    let reply;
    while (sizes.length < 3) {
      const [count, waiting] = await once(site.server, 'progress');
      reply = await agents.on.ok(tool, { last: 1 });
      counts.push(count);
      sizes.push(hostMb());
      waiting.end();
    }
    await opened;
    row(`host after ${counts.join(', ')} ${name}`, `${sizes.join(', ')} MB`, 'target: flat');
    row('  the reply says', /\d+ older ones were dropped/.exec(reply)?.[0] ?? 'nothing of what was dropped');
  }
} finally {
  await world.close();
}
