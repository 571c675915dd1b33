import { expect, test } from 'vitest';
import { linesOf, sharedViewer } from '../support/viewer.ts';
import { ref } from '../support/world.ts';

const v = sharedViewer();

/** The source of the envelope that holds `text`. */
const sourceOf = (reply, text) => [...reply.slice(0, reply.indexOf(text)).matchAll(/source="([^"]*)"/g)].at(-1)[1];

test('each kind of frame is shown in its place, under the origin that wrote it', async () => {
  v.site.routes['/inner'] = '<button>Inner</button>';
  v.partner.routes['/outer'] = `Outer<iframe src="${v.site.origin}/inner"></iframe>
    <iframe sandbox srcdoc="Sandboxed"></iframe><script>onmessage = () => document.body.append('Overheard')</script>`;
  const page =
    await v.see(`First<iframe title=Partner width=700 height=400 src="${v.partner.origin}/outer"></iframe>Between
    <iframe src="data:text/html,Inline"></iframe><iframe id=written></iframe><iframe id=blob></iframe><div id=host></div>
    <iframe hidden srcdoc="Unseen"></iframe><script>
    written.contentDocument.write('<p>Written'); written.contentDocument.close();
    blob.src = URL.createObjectURL(new Blob(['Blob'], { type: 'text/html' }));
    host.attachShadow({ mode: 'closed' }).innerHTML = '<iframe srcdoc=Shadowed></iframe>';</script>`);
  expect(linesOf(page).filter((line) => line !== 'iframe [ref]')).toEqual([
    'First',
    'iframe "Partner" [ref]',
    'Outer',
    'button "Inner" [ref]',
    'Sandboxed',
    'Between',
    'Inline',
    'Written',
    'Blob',
    'Shadowed',
  ]);
  for (const text of ['Outer', 'Sandboxed']) expect(sourceOf(page, text)).toBe(v.partner.origin);
  for (const text of ['Inner', 'Inline', 'Written', 'Blob']) expect(sourceOf(page, text)).toBe(v.site.origin);
});

test('a frame far down the page that loads lazily is shown', async () => {
  v.partner.routes['/lazy'] = 'Lazy';
  await v.open(`<p style="height:20000px"></p><iframe loading=lazy src="${v.partner.origin}/lazy"></iframe>`);
  await v.agent.ok('browser_wait_for', { text: 'Lazy', time: 30 });
});

test('light text in a see-through frame stays on a dark page, and goes on a white one', async () => {
  const frame = (text) => `<iframe srcdoc="<p style=color:white>${text}"></iframe>`;
  const page = await v.see(`<div style="background:#000">${frame('Light')}</div>${frame('SECRET')}`);
  expect(page).toContain('Light');
  expect(page).not.toContain('SECRET');
});

test('a change inside a frame is reported, found, read and waited for', async () => {
  v.partner.routes['/pay'] =
    `<button onclick="this.after('Paying'); fetch('/slow').then(() => this.after('Paid '))">Go</button>`;
  const held = {};
  v.partner.routes['/slow'] = (_, response) => Object.assign(held, { response });
  const page = await v.see(`<iframe src="${v.partner.origin}/pay"></iframe>`);
  expect(await v.agent.ok('browser_click', { target: ref(page, 'Go') })).toMatch(/^\+ .*Paying/m);
  const waiting = v.agent.ok('browser_wait_for', { text: 'paid', time: 30 });
  await expect.poll(() => held.response).toBeDefined();
  held.response.end();
  await waiting;
  expect(await v.agent.ok('browser_find', { text: 'Paid' })).toMatch(/^1 match/);
  expect(await v.agent.ok('browser_read')).toContain('Paid');
});

test('a frame that is not allowed is a placeholder, and no tool tells what it holds', async () => {
  v.stranger.routes['/ad'] = `SECRET<iframe sandbox srcdoc=SECRET></iframe><p hidden>x</p>
    <script>onmessage = () => document.body.append('SECRET')</script>`;
  v.stranger.routes['/away'] = `<script>location = 'data:text/html,SECRET'</script>`;
  const page = await v.see(`<button onclick="frames[0].postMessage(1, '*')">Poke</button>
    <iframe src="${v.stranger.origin}/ad"></iframe><iframe src="${v.stranger.origin}/away"></iframe>`);
  expect(page).toContain(`[content from ${v.stranger.origin} is not shown`);
  expect(page + (await v.agent.ok('browser_read'))).not.toMatch(/SECRET|Hidden/);
  expect(await v.agent.ok('browser_find', { text: 'SECRET' })).toBe(
    await v.agent.ok('browser_find', { text: 'nothing' }),
  );
  expect(await v.agent.call('browser_wait_for', { text: 'SECRET', time: 0 })).toMatch(/^error\[timeout\]/);
  await v.agent.ok('browser_wait_for', { textGone: 'SECRET', time: 0 });
  expect(await v.agent.ok('browser_click', { target: ref(page, 'Poke') })).not.toContain(v.stranger.origin);
});

test('a frame that holds itself ends', async () => {
  v.site.routes['/mirror'] = `Mirror<script>const depth = +location.search.slice(1);
    if (depth < 14) document.write('<iframe width=100% height=500 src="/mirror?' + (depth + 1) + '"></iframe>')</script>`;
  await v.open('<iframe src="/mirror?0"></iframe>');
  await expect.poll(() => v.whole('browser_snapshot')).toContain('[too many frames');
});

test('a hung frame is named, and the rest of the page is shown', async () => {
  v.partner.routes['/hang'] = `Stuck<script>onmessage = () => {
    const request = new XMLHttpRequest(); request.open('GET', '/never', false); request.send() }</script>`;
  let never;
  v.partner.routes['/never'] = (_, response) => (never = response);
  const page = await v.see(
    `<button onclick="frames[0].postMessage(1, '*')">Hang</button><iframe src="${v.partner.origin}/hang"></iframe>After`,
  );
  await v.agent.ok('browser_click', { target: ref(page, 'Hang') });
  await expect.poll(() => never).toBeDefined();
  expect(await v.whole('browser_snapshot')).toMatch(/does not respond[\s\S]*After/);
  expect(await v.agent.call('browser_wait_for', { textGone: 'Stuck', time: 0 })).toMatch(/^error\[timeout\]/);
  never.end();
  await expect.poll(() => v.whole('browser_snapshot')).toContain('Stuck');
});
