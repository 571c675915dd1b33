import { beforeAll, expect, test } from 'vitest';
import { outside, ref, sharedWorld } from '../support/world.ts';

const w = sharedWorld();
let site;
let other;
beforeAll(async () => {
  site = await w.site({}, 'act');
  other = await w.site();
  // Keeps the host up between tests.
  await w.agent();
});

const hits = (name) => site.requests.filter(({ url }) => url.startsWith(`/${name}`)).map(({ url }) => url);

async function visit(path, html) {
  site.routes[path] = html;
  const agent = await w.agent();
  return { agent, page: await agent.ok('browser_navigate', { url: site.origin + path }) };
}

test("an agent can neither see nor use another's tab, and is not held up by it", async () => {
  const html = `<button onclick="fetch('/own' + location.pathname)">Go</button>`;
  const [a, b] = await Promise.all([visit('/a', html), visit('/b', html)]);
  expect(await b.agent.call('browser_click', { target: ref(a.page, 'Go') })).toMatch(/^error\[stale_ref\]/);
  expect(await b.agent.call('browser_tabs', { action: 'close', index: 1 })).toMatch(/^error\[invalid_input\]/);
  expect(await b.agent.ok('browser_tabs', { action: 'list' })).not.toContain(`${site.origin}/a`);

  let held;
  site.routes['/slow'] = (_, response) => (held = response);
  const slow = a.agent.ok('browser_navigate', { url: `${site.origin}/slow` });
  await expect.poll(() => held).toBeDefined();
  await b.agent.ok('browser_click', { target: ref(b.page, 'Go') });
  await expect.poll(() => hits('own')).toEqual(['/own/b']);
  held.end('late');
  await slow;
});

test.each([
  ['a link', '<a href=/child target=_blank>Open</a>', {}],
  ['a middle click', '<a href=/child>Open</a>', { button: 'middle' }],
  ['a timer', `<button onclick="setTimeout(() => open('/child', '', 'noopener'), 400)">Open</button>`, {}],
])('a tab opened by %s is reported, and its opener goes on working', async (_, html, how) => {
  site.routes['/child'] = '<h1>Child</h1><button onclick="window.close()">Leave</button>';
  const before = hits('child').length;
  const { agent, page } = await visit(
    '/opener',
    `${html}<button onclick="this.textContent = 'Pressed'">Press</button>`,
  );
  const first = await agent.ok('browser_click', { target: ref(page, 'Open'), ...how });
  await expect.poll(() => hits('child').length).toBe(before + 1);
  const second = await agent.ok('browser_click', { target: ref(page, 'Press') });
  expect(outside(first + second)).toContain('opened a new tab, 1.');
  expect(second).toContain('Pressed');
  for (const _ of [1, 2, 3]) await agent.ok('browser_take_screenshot');

  await agent.ok('browser_tabs', { action: 'select', index: 1 });
  const replies = [await agent.ok('browser_click', { target: ref(await agent.ok('browser_snapshot'), 'Leave') })];
  await expect
    .poll(async () => replies.push(await agent.ok('status')) && replies.join())
    .toContain('Tab 0 is now current');
  expect(await agent.ok('browser_snapshot')).toContain('Pressed');
});

test('a tab that a page opens on a site that is not allowed gets no request', async () => {
  const { agent, page } = await visit(
    '/leaky',
    `<button onclick="open('${other.origin}', '', 'noopener')">Open</button>`,
  );
  const replies = [await agent.call('browser_click', { target: ref(page, 'Open') })];
  await expect.poll(async () => replies.push(await agent.ok('status')) && replies.join()).toContain('blocked');
  expect(other.requests).toEqual([]);
});

test('the tabs of an agent that leaves are closed', async () => {
  let closed = false;
  site.routes['/stream'] = (_, response) => response.on('close', () => (closed = true)).write('.');
  const { agent } = await visit('/leaving', `<script>fetch('/stream').then((r) => r.text())</script>`);
  await expect.poll(() => hits('stream')).toHaveLength(1);
  await agent.client.close();
  await expect.poll(() => closed).toBe(true);
});

test.each([
  ['browser_click', `<button disabled aria-label=It onclick="fetch('/landed')"></button>`, {}],
  ['browser_type', `<input disabled aria-label=It oninput="fetch('/landed')">`, { text: 'x' }],
  [
    'browser_select_option',
    `<select disabled aria-label=It onchange="fetch('/landed')"><option>a<option>b</select>`,
    { values: ['b'] },
  ],
])('a cancelled %s never lands', async (tool, html, args) => {
  let enable;
  site.routes['/enable'] = (_, response) => (enable = response);
  const script = `fetch('/enable').then(() => { document.querySelector('[disabled]').disabled = false; setTimeout(() => document.body.append('Over'), 700) })`;
  const { agent, page } = await visit('/cancel', `${html}<script>${script}</script>`);
  // The first progress report shows that the call is waiting for the element.
  const cancel = new AbortController();
  const options = { signal: cancel.signal, onprogress: () => cancel.abort() };
  await expect(agent.raw(tool, { target: ref(page, 'It'), ...args }, options)).rejects.toThrow();
  await agent.ok('browser_snapshot');
  enable.end();
  await agent.ok('browser_wait_for', { text: 'Over' });
  expect(hits('landed')).toEqual([]);
});

test("a client's deadline stops a batch, and progress keeps a long call alive", async () => {
  const { agent, page } = await visit('/deadline', `<button onclick="fetch('/overdue')">Go</button>`);
  const steps = [
    { tool: 'browser_wait_for', args: { time: 2 } },
    { tool: 'browser_click', args: { target: ref(page, 'Go') } },
  ];
  await expect(agent.raw('browser_batch', { steps }, { timeout: 300 })).rejects.toThrow(/timed out/i);
  const progress = [];
  const onprogress = (report) => progress.push(report.progress);
  expect(await agent.ok('browser_wait_for', { time: 3 }, { onprogress })).toContain('A batch was cut short at step 1.');
  expect(progress.slice(0, 2)).toEqual([1, 2]);
  expect(hits('overdue')).toEqual([]);
});

test('a batch passes each step through the gate, stops at a failure and logs no password', async () => {
  const html = `<form method=post action=/login><input type=password name=p aria-label=Secret></form><button onclick="fetch('/step')">Go</button>`;
  const { agent, page } = await visit('/batch', html);
  const click = { tool: 'browser_click', args: { target: ref(page, 'Go') } };
  const reply = await agent.call('browser_batch', {
    steps: [
      { name: 'browser_type', arguments: { target: ref(page, 'Secret'), text: 'correct-horse-9' } },
      { tool: 'browser_click', target: ref(page, 'Go') },
      { tool: 'browser_navigate', args: { url: other.origin } },
      click,
    ],
  });
  expect(reply).toMatch(/^error\[approval_unavailable\]: Step 3 .*done before it: 2/);
  expect(reply).toContain('Step 2, browser_click:');
  expect(hits('step')).toHaveLength(1);
  expect(other.requests).toEqual([]);
  const audit = await w.audit();
  expect(audit.findLast(({ tool }) => tool === 'browser_navigate')).toMatchObject({ outcome: 'approval_unavailable' });
  expect(JSON.stringify(audit)).not.toContain('correct-horse');

  const nested = { steps: [click, { tool: 'browser_batch', args: { steps: [click] } }] };
  expect(await agent.call('browser_batch', nested)).toMatch(/^error\[invalid_input\]/);
  expect(hits('step')).toHaveLength(1);
});

test('asking the owner for help fails at once where there is no window', async () => {
  const { agent } = await visit('/captcha', 'Prove that you are a person');
  expect(await agent.call('browser_ask_owner', { reason: 'CAPTCHA' })).toMatch(/^error\[approval_unavailable\]/);
});
