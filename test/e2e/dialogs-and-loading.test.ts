import { describe, expect, test } from 'vitest';
import { playground } from '../support/playground.ts';
import { outside } from '../support/world.ts';

const g = playground();
const answer = (accept, promptText) => g.agent.ok('browser_handle_dialog', { accept, promptText });
const visit = (url) => g.agent.call('browser_navigate', { url });

describe('a dialog', () => {
  test.each([
    ['alert', true, undefined, 'undefined'],
    ['confirm', true, undefined, 'true'],
    ['confirm', false, undefined, 'false'],
    ['prompt', true, 'Ada', 'Ada'],
    ['prompt', true, undefined, 'offered'],
  ])('%s is reported by the click, and answered %s %s', async (kind, accept, text, result) => {
    const page = await g.open(
      `<button onclick="saw(String(${kind}('Sure?', 'offered'))); this.after('Over')">Go</button>`,
    );
    const reply = await page.click('Go');
    expect(reply).toContain('Sure?');
    expect(outside(reply)).toContain(`A dialog is open (${kind})`);
    expect(await answer(accept, text)).toContain('Over');
    expect(page.seen).toEqual([result]);
  });

  test('stops other actions, may be followed by another, and gives way to a navigation', async () => {
    const page = await g.open(`<button onclick="saw('go'); alert('One'); alert('Two')">Go</button>`);
    const target = await page.find('Go');
    await page.click('Go');
    expect(await g.agent.call('browser_click', { target })).toMatch(/^error\[dialog_open\]/);
    expect(await answer(true)).toContain('Two');
    expect(await visit(g.serve('<h1>Elsewhere</h1>'))).toContain('Elsewhere');
    expect(await g.agent.call('browser_handle_dialog', { accept: true })).toMatch(/No dialog is open/);
    expect(page.seen).toEqual(['go']);
  });

  test.each(['link', 'address'])('asks before a page is left by %s', async (how) => {
    const next = g.serve('<h1>Elsewhere</h1>');
    const page = await g.open(
      `<input aria-label=Draft><a href="${next}">Leave</a><script>onbeforeunload = (e) => e.preventDefault()</script>`,
    );
    await page.type('Draft', 'words');
    const leave = () => (how === 'link' ? page.click('Leave') : visit(next));
    expect(await leave()).toContain('(beforeunload)');
    await answer(false);
    expect(await g.agent.ok('browser_snapshot')).toContain('words');
    await leave();
    expect(await answer(true)).toContain('Elsewhere');
  });
});

describe('navigation', () => {
  test('names an error status, with or without a page', async () => {
    g.home.routes['/gone'] = (_, response) => response.writeHead(404).end('<h1>Not here</h1>');
    g.home.routes['/broken'] = (_, response) => response.writeHead(503).end();
    expect(await visit(`${g.home.origin}/gone`)).toMatch(/status 404.*Not here/s);
    expect(await visit(`${g.home.origin}/broken`)).toMatch(/^error\[navigation_failed\].*status 503/);
    const page = await g.open('<a href=/broken>Go</a>');
    expect(await page.call('click', 'Go')).toMatch(/^error\[navigation_failed\].*status 503/);
  });

  test('to a download or an empty answer leaves the page as it is', async () => {
    g.home.routes['/file'] = (_, response) => response.writeHead(200, { 'content-disposition': 'attachment' }).end('x');
    g.home.routes['/empty'] = (_, response) => response.writeHead(204).end();
    const page = await g.open(
      `<a href=/file>File</a> <a href=/empty>Empty</a> <button onclick="saw('here')">Go</button>`,
    );
    expect(await visit(`${g.home.origin}/file`)).toContain('download');
    for (const name of ['File', 'Empty', 'Go']) await page.click(name);
    expect(page.seen).toEqual(['here']);
  });

  test('within a document returns what the page drew, forth and back', async () => {
    const url = g.serve(
      `<p id=p></p><script>onhashchange = () => { p.textContent = 'At ' + (location.hash || 'home') }</script>`,
    );
    await visit(url);
    expect(await visit(`${url}#two`)).toContain('At #two');
    expect(await g.agent.ok('browser_navigate_back')).toContain('At home');
  });

  test.each([
    ['a script', (to) => `<script>location.replace('${to}')</script>`],
    ['a load listener', (to) => `<script>onload = () => { location = '${to}' }</script>`],
    ['a meta refresh', (to) => `<meta http-equiv=refresh content="0;url=${to}">`],
  ])('follows a redirect by %s', async (_, redirect) => {
    expect(await visit(g.serve(redirect(g.serve('<h1>Arrived</h1>', g.other))))).toContain('Arrived');
  });

  test('that a click starts after a request and a timer is waited for', async () => {
    const next = g.serve('<h1>Arrived</h1>');
    const page = await g.open(
      `<button onclick="fetch('/x').then(() => setTimeout(() => { location = '${next}' }, 100))">Go</button>`,
    );
    expect(await page.click('Go')).toContain('Arrived');
  });

  test('returns from a page that never ends, which can be used', async () => {
    g.home.routes['/endless'] = (_, response) =>
      response.write(`<button onclick="this.after('Clicked')">Go</button>${' '.repeat(2000)}`);
    const reply = await visit(`${g.home.origin}/endless`);
    expect(reply).toContain('still loading');
    expect(await g.agent.ok('browser_click', { target: /ref=(\w+)/.exec(reply)[1] })).toContain('Clicked');
  });

  test("waits for an app's first content, but not for a request that is never answered", async () => {
    g.home.routes['/slow'] = (_, response) => setTimeout(() => response.end('Content'), 100);
    g.home.routes['/never'] = () => {};
    const app = (path) =>
      g.serve(`Shell <script>fetch('${path}').then((r) => r.text()).then((t) => document.body.append(t))</script>`);
    expect(await visit(app('/slow'))).toContain('Content');
    expect(await visit(app('/never'))).toContain('Shell');
  });

  test('returns from a page that hangs as it loads, and leaves it', async () => {
    expect(await visit(g.serve('<script>onload = () => { for (;;); }</script>'))).toMatch(
      /^The page is open but does not respond/m,
    );
    expect(await visit(g.serve('<h1>Fresh</h1>'))).toContain('Fresh');
  });

  test('gets a tab out of an endless loop', async () => {
    const page = await g.open(`<button onclick="setTimeout(() => { saw('looping'); for (;;); }, 1000)">Go</button>`);
    await page.click('Go');
    await expect.poll(() => page.seen).toEqual(['looping']);
    expect(await visit(g.serve('<h1>Fresh</h1>'))).toContain('Fresh');
  });

  test('by a click that closes its own tab is reported as that', async () => {
    const page = await g.open(
      `<button onclick="window.open('${g.serve('<button onclick=window.close()>Finish</button>')}')">Open</button>`,
    );
    await page.click('Open');
    await expect.poll(() => g.agent.ok('browser_tabs', { action: 'list' })).toMatch(/^1: http/m);
    await g.agent.ok('browser_tabs', { action: 'select', index: 1 });
    await g.agent.ok('browser_wait_for', { text: 'Finish' });
    expect(await page.click('Finish')).toMatch(/tab.* closed/);
  });
});
