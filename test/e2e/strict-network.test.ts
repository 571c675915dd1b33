import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { ownerOf } from '../support/owner.ts';
import { world } from '../support/world.ts';

/** A site that also counts connections and datagrams, since not all that reaches it is HTTP. */
async function listener(w, level = undefined) {
  const site = await w.site({}, level);
  const heard = { tcp: 0, udp: 0, sockets: 0 };
  site.server.on('connection', () => heard.tcp++);
  site.server.on('upgrade', (_, socket) => socket.destroy(void heard.sockets++));
  const udp = createSocket('udp4').on('message', () => heard.udp++);
  await once(udp.bind(0, '127.0.0.1'), 'listening');
  w.defer(() => udp.close());
  return { ...site, heard, host: new URL(site.origin).host, udp: `127.0.0.1:${udp.address().port}` };
}

const socketTo = ({ host }) => `new Promise((resolve) => (new WebSocket('ws://${host}/').onclose = resolve))`;
const after = (...steps) =>
  `<body><script>Promise.allSettled([${steps}]).then(() => document.body.append('Tried'))</script>`;

async function visit(agent, site, html) {
  site.routes['/'] = html;
  await agent.ok('browser_navigate', { url: site.origin });
  await agent.ok('browser_wait_for', { text: 'Tried', time: 30 });
}

const webRtc = (to) => `new Promise(async (resolve) => {
  const iceServers = [{ urls: ['stun:${to.udp}', 'turn:${to.udp}', 'turn:${to.host}?transport=tcp'], username: 'a', credential: 'b' }];
  const peer = new RTCPeerConnection({ iceServers });
  peer.createDataChannel('');
  peer.onicegatheringstatechange = () => peer.iceGatheringState === 'complete' && resolve();
  setTimeout(resolve, 3000);
  await peer.setLocalDescription();
})`;

function everyWayTo(to, from) {
  const script = (body) => (_, response) => response.setHeader('content-type', 'text/javascript').end(body);
  const tries = `Promise.allSettled([fetch('${to.origin}/worker'), ${socketTo(to)}])`;
  from.routes['/worker.js'] = script(`${tries}.then(() => postMessage(0))`);
  from.routes['/shared.js'] = script(`onconnect = ({ ports }) => ${tries}.then(() => ports[0].postMessage(0))`);
  from.routes['/service.js'] = script(`oninstall = (event) => event.waitUntil(${tries})`);
  from.routes['/away'] = (_, response) => response.writeHead(302, { location: `${to.origin}/redirect` }).end();
  const tags = `<link rel=preconnect href=${to.origin}><link rel=prefetch href=${to.origin}/prefetch>
    <link rel=stylesheet href=${to.origin}/style><img src=${to.origin}/image><img src=/away><iframe src=${to.origin}/frame></iframe>
    <script type=speculationrules>{ "prefetch": [{ "urls": ["${to.origin}/speculation"] }] }</script>`;
  const steps = [
    `fetch('${to.origin}/fetch')`,
    `navigator.sendBeacon('${to.origin}/beacon')`,
    socketTo(to),
    `new Promise((resolve) => (new Worker('/worker.js').onmessage = resolve))`,
    `new Promise((resolve) => (new SharedWorker('/shared.js').port.onmessage = resolve))`,
    `navigator.serviceWorker.register('/service.js').then(() => navigator.serviceWorker.ready)`,
  ];
  return { tags, steps };
}

test('nothing reaches an unlisted site, until the owner allows it in the popup', async () => {
  const w = world();
  const owner = await ownerOf(w);
  await w.cli('config', 'set', 'network', 'strict');
  const [site, other, socketOnly] = [await listener(w, 'act'), await listener(w), await listener(w)];
  const agent = await w.agent();
  const { tags, steps } = everyWayTo(other, site);
  await visit(agent, site, tags + after(...steps, webRtc(other), socketTo(site), socketTo(socketOnly)));
  expect(other.heard).toEqual({ tcp: 0, udp: 0, sockets: 0 });
  expect(site.heard.sockets).toBe(1);

  const popup = await owner.openPopup();
  await popup.sees(other.origin);
  await popup.sees(socketOnly.origin);
  for (const left of [1, 0]) {
    await popup.click('Allow');
    await expect.poll(() => popup.evaluate(`document.querySelectorAll('[aria-label^=Blocked] li').length`)).toBe(left);
  }
  await visit(agent, site, after(`fetch('${other.origin}/now')`, socketTo(socketOnly)));
  expect(other.requests.map(({ url }) => url)).toEqual(['/now']);
  expect(socketOnly.heard.sockets).toBe(1);
});

test('by default all of that gets out, but no request to a denied site, and strict takes force at once', async () => {
  const w = world();
  const [site, second] = [await listener(w, 'act'), await listener(w, 'act')];
  const [other, denied] = [await listener(w), await listener(w, 'deny')];
  const agent = await w.agent();
  const open = everyWayTo(other, site);
  await visit(agent, site, open.tags + after(...open.steps, webRtc(other)));
  const paths = ['/style', '/image', '/redirect', '/frame', '/fetch', '/beacon', '/worker'];
  expect(other.requests.map(({ url }) => url)).toEqual(expect.arrayContaining(paths));
  expect(other.heard.sockets).toBe(4);

  const closed = everyWayTo(denied, second);
  await visit(agent, second, closed.tags + after(...closed.steps));
  expect(denied.requests).toEqual([]);
  // The browser hides the sockets of the shared and the service worker from extensions. This is a known risk.
  expect(denied.heard.sockets).toBe(2);

  await w.cli('config', 'set', 'network', 'strict');
  other.requests.length = 0;
  await visit(agent, site, after(`fetch('${other.origin}/late')`, socketTo(other)));
  expect([other.requests, other.heard.sockets]).toEqual([[], 4]);
});

test('under strict, even the trusted profile asks about a site, and an approved visit loads', async () => {
  const w = world();
  await w.cli('config', 'set', 'network', 'strict');
  await w.cli('config', 'set', 'policyProfile', 'trusted');
  const other = await w.site({ '/': '<h1>Elsewhere</h1>' });
  const agent = await w.agent();
  expect(await agent.call('browser_navigate', { url: other.origin })).toMatch(/^error\[approval_unavailable\]/);
  const owner = await consoleOf(w);
  const call = agent.ok('browser_navigate', { url: other.origin });
  await owner.answer('once');
  expect(await call).toContain('Elsewhere');

  await w.cli('stop');
  await w.cli('config', 'set', 'network', 'default');
  const later = await w.site({ '/': '<h1>Open again</h1>' });
  expect(await (await w.agent()).ok('browser_navigate', { url: later.origin })).toContain('Open again');
});
