import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { analyzeTrace } from '@paulirish/trace_engine/analyze-trace.mjs';
import { beforeAll, describe, expect, test } from 'vitest';
import { noisyPng } from '../support/noise.js';
import { eventually } from '../support/owner.ts';
import { outside, ref, sharedWorld } from '../support/world.ts';

const world = sharedWorld();
const workspace = join(world.folder, 'project');
const inWorkspace = (name) => join(workspace, name);
const saved = (name) => readFileSync(inWorkspace(name), 'latin1');
let app, widget, stranger, agent, other;

const late = (ms, type, body) => (_, response) =>
  setTimeout(() => response.setHeader('content-type', type).end(body), ms);
const open = (path, html, who = agent) => {
  app.routes[path] = html;
  return who.ok('browser_navigate', { url: app.origin + path });
};
const shows = (tool, args, wanted) =>
  eventually(async () => {
    const reply = await agent.ok(tool, args);
    expect(reply).toMatch(wanted);
    return reply;
  });
async function detail(filter) {
  const list = await shows('browser_network_requests', { filter }, /^\d+\. \S+ \S+ (?!pending)/m);
  return agent.ok('browser_network_request', { index: Number(/^(\d+)\. /m.exec(list)[1]) });
}

beforeAll(async () => {
  mkdirSync(workspace);
  await world.cli('workspace', 'add', workspace, '--write');
  app = await world.site({}, 'act');
  widget = await world.site(
    { '/': '<button></button><script>console.log("widget ready"); fetch("/widget-data")</script>' },
    'read',
    'localhost',
  );
  stranger = await world.site({
    '/': '<p>FOREIGN</p><img src="/FOREIGN.png"><script>console.log("FOREIGN"); performance.mark("FOREIGN")</script>',
    '/data': (_, response) => response.setHeader('x-note', 'FOREIGN').end('FOREIGN'),
  });
  agent = await world.agent('--tools', 'devtools');
  other = await world.agent('--tools', 'devtools');
});

test('the set is neither listed nor callable unless it is asked for', async () => {
  const plain = await world.agent();
  expect((await plain.client.listTools()).tools.map(({ name }) => name)).not.toContain('browser_console_messages');
  expect(await plain.call('browser_console_messages')).toMatch(/^error\[denied\]/);
});

describe('a page with a planted error, a failing request and a slow largest image', () => {
  let summary;
  beforeAll(async () => {
    Object.assign(app.routes, {
      '/slow.css': late(200, 'text/css', 'p {}'),
      '/hero.png': late(900, 'image/png', noisyPng()),
      '/orders': (_, response) => response.writeHead(500).end('{"code":"E_DB","message":"the database is down"}'),
      '/login': (_, response) =>
        response
          .setHeader('set-cookie', 'sid=PLANTED-cookie; HttpOnly')
          .end('{"refresh_token":"PLANTED-refresh","user":"ada"}'),
      '/app.js': late(0, 'text/javascript', 'function total() {\n  return cart.items;\n}\ntotal();'),
    });
    await agent.ok('browser_trace', { action: 'start' });
    const page = await open(
      '/shop',
      `<script>console.log('starting %s', 'up', { items: 2 })</script>
      <link rel="stylesheet" href="/slow.css"><script src="/app.js"></script>
      <img src="/hero.png?token=PLANTED-image" width="700"><button onclick="crunch()">Sort</button>
      <script>
        function crunch() { for (const end = Date.now() + 250; Date.now() < end; ); document.title = 'sorted'; }
        fetch('/orders');
        fetch('/login?api_key=PLANTED-query&lang=en', {
          method: 'POST', headers: { Authorization: 'Bearer PLANTED-bearer' },
          body: JSON.stringify({ user: 'ada', client_secret: 'PLANTED-body' }),
        }).then((answer) => answer.json()).then((answer) => console.warn('signed in with', answer.refresh_token));
      </script>`,
    );
    await shows('browser_network_requests', {}, /hero\.png\S* 200/);
    await agent.ok('browser_click', { target: ref(page, 'Sort') });
    summary = await agent.ok('browser_trace', { action: 'stop', path: inWorkspace('trace.json') });
  });

  test('the console has the first message, and the error with its stack', async () => {
    const reply = await agent.ok('browser_console_messages');
    expect(reply).toContain('[info] starting up {items: 2}');
    expect(reply).toMatch(/Uncaught ReferenceError: cart is not defined.*\n\s+at total \(\S+app\.js:2:3\)/);
    expect(outside(reply)).not.toContain('cart');
    expect(await agent.ok('browser_console_messages', { level: 'Error' })).not.toContain('starting');
    expect(await agent.ok('browser_console_messages', { filter: 'STARTING' })).not.toContain('cart');
  });

  test('the failing request is listed, with its timing and body', async () => {
    const failed = await agent.ok('browser_network_requests', { failed: true });
    expect(failed.match(/^\d+\. .*/gm)).toEqual([expect.stringMatching(/ GET http:\S+\/orders 500$/)]);
    const reply = await detail('/orders');
    expect(reply).toContain('{"code":"E_DB","message":"the database is down"}');
    expect(reply).toMatch(/wait \d+ ms/);
  });

  test('the trace names the image, the blocking style sheet and the slow handler', async () => {
    expect(Number(/^LCP: (\d+) ms$/m.exec(summary)[1])).toBeGreaterThan(900);
    expect(summary).toMatch(/element: IMG \S+hero\.png.*\n.*load duration \d{3,} ms/);
    expect(summary).toMatch(/Render-blocking requests: \d\n(?:.*\n)?.*slow\.css/);
    expect(Number(/^INP: (\d+) ms$/m.exec(summary)[1])).toBeGreaterThan(200);
    expect(summary).toMatch(/^CLS: [\d.]+$/m);
    const { parsedTrace } = await analyzeTrace(inWorkspace('trace.json'));
    expect([...parsedTrace.insights.values()].at(-1).model.LCPBreakdown.lcpRequest.args.data.url).toContain('hero.png');
  });

  test('planted secrets appear in no reply, file or log', async () => {
    const login = await detail('/login');
    expect(login).toMatch(/authorization: Bearer \[REDACTED\]/i);
    expect(login).toContain('sid=[REDACTED]; HttpOnly');
    await agent.ok('browser_har_save', { path: inWorkspace('shop.har') });
    const heap = await agent.ok('browser_heap_snapshot', { path: inWorkspace('shop.heapsnapshot') });
    const messages = await shows('browser_console_messages', {}, /signed in with/);
    const replies = [
      login,
      summary,
      heap,
      messages,
      await agent.ok('browser_network_requests'),
      await agent.ok('browser_cookies'),
    ];
    const files = ['shop.har', 'trace.json', 'shop.heapsnapshot'].map(saved);
    for (const text of [...replies, ...files, JSON.stringify(await world.audit()), world.hostLog()]) {
      expect(text.match(/.{0,60}PLANTED.{0,20}/)?.[0]).toBeUndefined();
    }
    expect(await agent.ok('browser_network_requests', { filter: 'PLANTED' })).toContain('Requests: 0 of');
    const entry = JSON.parse(saved('shop.har')).log.entries.find(({ request }) => request.method === 'POST');
    expect(JSON.parse(entry.request.postData.text)).toEqual({ user: 'ada', client_secret: '[REDACTED]' });
    expect(entry.request.queryString).toContainEqual({ name: 'lang', value: 'en' });
  });
});

test('frames and workers are heard, but nothing of a site that is not allowed', async () => {
  await agent.ok('browser_trace', { action: 'start' });
  await open(
    '/frames',
    `<p>Home</p><iframe src="${widget.origin}/"></iframe><iframe src="${stranger.origin}/"></iframe>
    <script>new Worker(URL.createObjectURL(new Blob(['console.log("worker ready")'])));
    fetch('${stranger.origin}/data', { mode: 'no-cors' })</script>`,
  );
  const messages = await shows(
    'browser_console_messages',
    {},
    /^(?=.*worker ready)(?=.*widget ready)(?=.*not allowed)/s,
  );
  expect(messages).toMatch(new RegExp(`source="${widget.origin}".*\\n.*widget ready`));
  const texts = [
    messages,
    await shows('browser_network_requests', {}, /widget-data/),
    await detail(`${stranger.origin}/data`),
  ];
  await agent.ok('browser_har_save', { path: inWorkspace('frames.har') });
  texts.push(await agent.ok('browser_trace', { action: 'stop', path: inWorkspace('frames.json') }));
  texts.push(await agent.ok('browser_accessibility_audit'), saved('frames.har'), saved('frames.json'));
  for (const text of texts) expect(text.match(/.{0,100}FOREIGN/)?.[0]).toBeUndefined();
  expect(await agent.call('browser_heap_snapshot')).toMatch(/^error\[denied\]/);
});

test("one agent's logs and trace hold nothing of another's tab", async () => {
  await agent.ok('browser_trace', { action: 'start' });
  expect(await other.call('browser_trace', { action: 'start' })).toMatch(/^error\[limit\]/);
  expect(await other.call('browser_trace', { action: 'stop' })).toMatch(/^error\[invalid_input\]/);
  await open(
    '/THEIRS',
    '<title>THEIRS</title><script>console.log("THEIRS"); performance.mark("THEIRS")</script>',
    other,
  );
  await open('/mine', '<p>Mine</p>');
  expect(await agent.ok('browser_trace', { action: 'stop', path: inWorkspace('mine.json') })).toMatch(/^LCP: \d+ ms$/m);
  expect(saved('mine.json')).not.toContain('THEIRS');
  for (const tool of ['browser_console_messages', 'browser_network_requests']) {
    expect(await agent.ok(tool, { all: true })).not.toContain('THEIRS');
  }
});

test('a trace can reload the page, but does not send a form again', async () => {
  const page = await open('/form', '<form method="post" action="/thanks"><button>Send</button></form>');
  await agent.ok('browser_trace', { action: 'start', reload: true });
  expect(await agent.ok('browser_trace', { action: 'stop' })).toMatch(/^LCP: \d+ ms$/m);
  expect(await agent.call('browser_click', { target: ref(page, 'Send') })).toMatch(/^error\[stale_ref\]/);
  await agent.ok('browser_click', { target: ref(await agent.ok('browser_snapshot'), 'Send') });
  expect(await agent.call('browser_trace', { action: 'start', reload: true })).toMatch(/^error\[invalid_input\]/);
  expect(app.posts().filter(({ url }) => url === '/thanks')).toHaveLength(1);
});

test('a flood keeps the latest and the errors, and says what was dropped', async () => {
  await open(
    '/flood',
    '<script>console.error("the cause"); for (let n = 1; n <= 3000; n++) console.log("line " + n)</script>',
  );
  expect(await shows('browser_console_messages', { last: 1 }, /line 3000/)).toContain('2000 older ones were dropped');
  const first = await agent.ok('browser_console_messages');
  expect(first).toContain('the cause');
  const cursor = /^more: cursor=(\w+)/m.exec(first)[1];
  expect(await agent.ok('browser_console_messages', { cursor })).toMatch(/line 2\d{3}/);
});

test('binary, huge and missing bodies get a short answer', async () => {
  app.routes['/bytes'] = late(0, 'application/octet-stream', Buffer.from([0, 255, 254, 1]));
  app.routes['/huge'] = (_, response) => Readable.from(Array(100).fill(Buffer.alloc(1e6, 'x'))).pipe(response);
  await open(
    '/bodies',
    `<script>Promise.all(['/bytes', '/huge'].map(async (path) => (await fetch(path)).body.pipeTo(new WritableStream())))
      .then(() => console.log('both read'))</script>`,
  );
  await shows('browser_console_messages', {}, /both read/);
  expect(await detail('/bytes')).toContain('Response body: binary, 4 bytes.');
  expect(await detail('/huge')).toContain('Response body: too large to keep, 100.0 MB.');
  expect(await agent.call('browser_network_request', { index: 99_999 })).toMatch(/^error\[not_found\]/);
});

test('emulation holds across pages, in this tab alone, until it is reset', async () => {
  const probe = `<meta name="viewport" content="width=device-width"><body><script>
    const facts = [innerWidth, devicePixelRatio, matchMedia('(prefers-color-scheme: dark)').matches, navigator.language,
      (1234.5).toLocaleString(), new Date(0).getHours(), /iPhone/.test(navigator.userAgent)];
    document.body.append(facts.join(' '));
    navigator.geolocation.getCurrentPosition(({ coords }) => document.body.append(' at ' + coords.latitude));
  </script>`;
  await agent.ok('browser_emulate', {
    device: 'iphone 15',
    colorScheme: 'Dark',
    locale: 'de_DE',
    timezone: 'Asia/Tokyo',
    cpuThrottling: 2,
    geolocation: { latitude: 59.9, longitude: 10.7 },
  });
  await open('/probe', probe);
  await shows('browser_snapshot', {}, '393 3 true de-DE 1.234,5 9 true at 59.9');
  expect(app.requests.findLast(({ url }) => url === '/probe').headers['accept-language']).toMatch(/^de-DE/);
  expect(await open('/probe', probe, other)).toMatch(/1 false en-US 1,234.5 \d+ false$/m);

  await agent.ok('browser_emulate', { network: 'offline' });
  expect(await agent.call('browser_navigate', { url: `${app.origin}/probe` })).toMatch(/^error\[navigation_failed\]/);
  expect(await agent.ok('browser_network_requests')).toContain('ERR_INTERNET_DISCONNECTED');
  expect(await agent.call('browser_emulate', { timezone: 'Nowhere/Town' })).toMatch(/^error\[invalid_input\]/);

  await agent.ok('browser_emulate', { reset: true });
  await agent.ok('browser_resize', { width: 640, height: 480 });
  await open('/probe', probe);
  await agent.ok('browser_take_screenshot');
  expect(await open('/probe', probe)).toMatch(/640 1 false en-US 1,234.5 \d+ false$/m);
  await agent.ok('browser_emulate', { reset: true });
});

test('the heap is summed by constructor, and saved whole', async () => {
  await open('/leak', '<script>class Leak {}; window.kept = Array.from({ length: 20000 }, () => new Leak())</script>');
  expect(await agent.ok('browser_heap_snapshot', { path: inWorkspace('leak.heapsnapshot') })).toMatch(
    /Leak: 2000\d objects/,
  );
  const { snapshot, nodes, strings } = JSON.parse(saved('leak.heapsnapshot'));
  expect(nodes).toHaveLength(snapshot.node_count * snapshot.meta.node_fields.length);
  expect(strings).toContain('Leak');
});

test('a finding of the audit has a ref that the page tools take', async () => {
  await open('/audit', `<main><button onclick="fetch('/pressed')" style="padding: 9px"></button></main>`);
  const findings = await agent.ok('browser_accessibility_audit');
  await agent.ok('browser_click', { target: /^button-name \(critical\).*\n.*\[ref=(\w+)\]/m.exec(findings)[1] });
  await eventually(() => expect(app.requests.at(-1).url).toBe('/pressed'));
});

test('a PDF goes into a workspace and nowhere else, without frames that are not allowed', async () => {
  // Links are the one part of a PDF that is not compressed.
  stranger.routes['/links'] = '<a href="/FOREIGN">theirs</a>';
  await open('/print', `<a href="/OURS">ours</a><iframe src="${stranger.origin}/links"></iframe>`);
  await agent.ok('browser_pdf_save', { path: inWorkspace('page.pdf') });
  expect(saved('page.pdf')).toMatch(/^%PDF.*OURS/s);
  expect(saved('page.pdf')).not.toContain('FOREIGN');
  const elsewhere = join(world.folder, 'page.pdf');
  for (const tool of ['browser_pdf_save', 'browser_har_save', 'browser_heap_snapshot']) {
    expect(await agent.call(tool, { path: elsewhere })).toMatch(/^error\[denied\]/);
  }
  expect(existsSync(elsewhere)).toBe(false);
});

test('text that was read does not leave as the user agent', async () => {
  const text = 'Inspector Valdez keeps the ledger under the third floorboard';
  writeFileSync(inWorkspace('ledger.txt'), text);
  await agent.ok('fs_read', { path: 'ledger.txt' });
  await open('/before', 'Before');
  expect(await agent.call('browser_emulate', { userAgent: text })).toMatch(/^error\[approval_unavailable/);
  await open('/after', 'After');
  expect(JSON.stringify([app.requests, await world.audit()])).not.toContain('Valdez');
  await agent.ok('browser_emulate', { userAgent: 'TestBot/1.0' });
  await open('/bot', 'Bot');
  expect(app.requests.at(-1).headers['user-agent']).toBe('TestBot/1.0');
  await agent.ok('browser_emulate', { reset: true });
});

test('a typed password is redacted where the page echoes it without a name', async () => {
  const page = await open('/echo', `<input type=password title=Key oninput="console.log('got', this.value)">`);
  await agent.ok('browser_type', { target: ref(page, 'Key'), text: 'Horse-Staple-91' });
  expect(await shows('browser_console_messages', {}, /got /)).toContain('got [REDACTED]');
});

test('a WebSocket that is refused is listed as failed', async () => {
  app.server.once('upgrade', (_, socket) => socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await open('/socket', `<script>new WebSocket('ws://' + location.host + '/refused')</script>`);
  await shows('browser_network_requests', { filter: 'refused' }, /refused .*failed/);
});

test('a long text does not leave as a language tag', async () => {
  await open('/before', 'Before');
  const reply = await agent.call('browser_emulate', { locale: 'en-ledger-under-third-floor' });
  await open('/after', 'After');
  expect(app.requests.at(-1).headers['accept-language']).not.toContain('ledger');
  expect(reply).toMatch(/^error\[invalid_input/);
});
