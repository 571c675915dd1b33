// The owner beside an agent, on a desktop with real keys and clicks.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { desktopOf } from '../support/desktop.ts';
import { eventually, ownerOf, panelUrl } from '../support/owner.ts';
import { ref, sharedWorld, world } from '../support/world.ts';

const form = `<title>Address</title><form action=/saved method=post>
  <input name=a autofocus><input name=b><input name=c><input name=d><button>Save</button></form>`;
const typed = 'Ada\tLovelace\tLondon\tN1\n';

async function stage(w) {
  const desk = await desktopOf(w);
  const owner = await ownerOf(w);
  await w.cli('config', 'set', 'approvals.waitSeconds', '0');
  const [site, other] = [await w.site({ '/': '<title>Work</title>', '/form': form }, 'act'), await w.site()];
  const waiting = async () => (await w.json('status')).approvals.length;
  /** The owner opens a window from the one that has the keyboard. */
  const openOwn = async (url, title) => {
    const before = await desk.focused();
    await desk.xdotool('key', 'ctrl+n');
    await expect.poll(desk.focused).not.toBe(before);
    await eventually(async () => {
      await desk.xdotool('key', 'ctrl+l', 'type', `${url}\n`);
      await expect.poll(() => desk.xdotool('getactivewindow', 'getwindowname'), { timeout: 5000 }).toContain(title);
    });
    return desk.focused();
  };
  return { desk, owner, site, other, waiting, openOwn };
}

test('nothing rises or takes the keys by itself, and the browser stays for the tab of the owner', async () => {
  const w = world();
  const { desk, owner, site, other, waiting, openOwn } = await stage(w);
  desk.start('xev', '-name', 'editor');
  const editor = await desk.find('editor');
  await desk.activate(editor);
  const inFront = async () => [await desk.focused(), (await desk.stack()).at(-1)];

  const agent = await w.agent();
  site.routes['/'] = `<title>Work</title><a href=/next target=_blank>Link</a>
    <button onclick="window.open('/next')">Tab</button><button onclick="window.open('/next', '', 'width=300')">Popup</button>`;
  const page = await agent.ok('browser_navigate', { url: site.origin });
  await expect.poll(inFront).toEqual([editor, editor]);
  await agent.ok('browser_click', { target: ref(page, 'Link') });
  await expect.poll(inFront).toEqual([editor, editor]);

  await desk.activate(await desk.find(' - Chromium', true));
  const own = await openOwn(`${site.origin}/form`, 'Address');
  for (const name of ['Link', 'Tab', 'Popup']) {
    expect(await agent.ok('browser_click', { target: ref(page, name) })).toContain('opened a new tab');
    await expect.poll(inFront, { message: name }).toEqual([own, own]);
  }
  await agent.ok('browser_tabs', { action: 'new' });
  await agent.call('browser_navigate', { url: other.origin });
  const worker = await owner.worker();
  await expect.poll(() => worker.evaluate('chrome.action.getBadgeText({})')).toBe('1');
  await desk.xdotool('type', typed);
  await expect.poll(() => site.posts().at(-1)?.body).toBe('a=Ada&b=Lovelace&c=London&d=N1');
  expect(await waiting()).toBe(1);
  expect(await inFront()).toEqual([own, own]);

  await desk.xdotool('key', 'ctrl+l', 'type', `${site.origin}/form\n`);
  const draft = await owner.attach(({ url }) => url.endsWith('/form'));
  await expect.poll(() => draft.evaluate('document.activeElement?.name')).toBe('a');
  await desk.xdotool('type', 'Draft');
  // A host that nobody needs ends a second after the last agent has left. The page counts off three.
  await agent.client.close();
  await expect.poll(async () => (await w.json('status')).agents).toEqual([]);
  const later = 'new Promise((done) => setTimeout(() => done(document.forms[0].a.value), 3000))';
  expect(await draft.evaluate(later)).toBe('Draft');
  const { pid } = await w.json('status');
  await desk.xdotool('key', 'ctrl+w');
  await expect.poll(() => existsSync(`/proc/${pid}/cwd`)).toBe(false);
}, 180_000);

const w = sharedWorld();
let shared;
async function scene() {
  shared ??= (async () => {
    const made = await stage(w);
    const agent = await w.agent();
    await agent.ok('browser_navigate', { url: made.site.origin });
    const ask = (path) => agent.call('browser_navigate', { url: made.other.origin + path });
    return { ...made, agent, ask };
  })();
  return shared;
}

let panel;
/** Where a control of the panel is on the desktop, once it takes presses. The pointer itself shows where the panel lies. */
async function pointOf(desk, selector, text = '') {
  const find = `[...document.querySelectorAll(${JSON.stringify(selector)})].find((each) => each.textContent.includes(${JSON.stringify(text)}))`;
  const { x, y } = await eventually(() =>
    panel.evaluate(`(() => {
      const control = ${find};
      control.scrollIntoView({ block: 'nearest' });
      if (control.ariaDisabled === 'true') throw new Error('not armed');
      const { x, y, width, height } = control.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2 };
    })()`),
  );
  panel.corner ??= await eventually(async () => {
    await panel.evaluate(
      'onmousemove = (event) => (self.corner = [event.screenX - event.x, event.screenY - event.y]); 0',
    );
    const [, left, top, width] = /X=(\d+)\s+Y=(\d+)\s+WIDTH=(\d+)/
      .exec(await desk.xdotool('getactivewindow', 'getwindowgeometry', '--shell'))
      .map(Number);
    await desk.xdotool('mousemove', left + width - 150, top + 500, 'mousemove_relative', 2, 2);
    return panel.evaluate('[...self.corner]');
  });
  return { x: panel.corner[0] + x, y: panel.corner[1] + y };
}

test('a request shows on a pinned icon, outlasts the last window, and is one click from its notification', async () => {
  const { desk, owner, ask, waiting } = await scene();
  await ask('/first');
  const worker = await owner.worker();
  expect(await worker.evaluate('chrome.action.getUserSettings()')).toEqual({ isOnToolbar: true });

  const only = await desk.find('Work');
  await desk.activate(only);
  await desk.xdotool('key', 'ctrl+shift+w');
  await expect.poll(desk.stack).toEqual([expect.not.stringMatching(only)]);
  expect(await worker.evaluate('chrome.action.getBadgeText({})')).toBe('1');

  // Chromium draws its notifications in the lower right corner.
  await desk.click({ x: 1180, y: 955 });
  panel = await owner.screenAt(panelUrl);
  expect(await panel.sees('/first')).toMatch(/\d:\d\d left/);
  expect(await waiting()).toBe(1);
});

test('text that was meant for a page answers nothing in the panel, and the keyboard alone can', async () => {
  const { desk, waiting } = await scene();
  const focusOn = (text) =>
    panel.evaluate(`[...document.querySelectorAll('button')].find((each) => each.textContent === '${text}').focus()`);
  await desk.click(await pointOf(desk, 'h2'));
  await pointOf(desk, 'button', 'Allow once');
  await focusOn('Allow once');
  await desk.xdotool('type', typed);
  // Wherever the Tabs lead, the Enter that follows text is not an answer.
  await desk.click(await pointOf(desk, 'h2'));
  await desk.xdotool('type', 'x');
  await focusOn('Allow once');
  await panel.evaluate(`onkeyup = ({ key }) => (self.last = key); 0`);
  await desk.xdotool('type', '\n');
  await expect.poll(() => panel.evaluate('self.last')).toBe('Enter');
  expect(await w.json('status')).toMatchObject({ paused: false, approvals: [{}] });

  await focusOn('Deny');
  await eventually(async () => {
    await desk.xdotool('key', 'Return');
    expect(await waiting()).toBe(0);
  });
  await panel.sees('you said no');
  expect((await w.audit()).at(-1)).toMatchObject({ outcome: 'approval_denied', approver: 'popup' });
});

test('a double click denies one request, and a grant closes those that it covers', async () => {
  const { desk, ask, waiting } = await scene();
  for (const path of ['/a', '/b', '/c']) await ask(path);
  await desk.click(await pointOf(desk, 'button', 'Deny'), 2);
  await panel.sees('/b');
  await pointOf(desk, 'button', 'Deny');
  expect(await waiting()).toBe(2);

  expect(await panel.evaluate(`document.querySelector('.offers select').value`)).toBe('connection');
  await desk.click(await pointOf(desk, 'button', 'at level act'));
  await expect.poll(waiting).toBe(0);
});

test('lists show the level in force, and lowering a site ends its wider grants', async () => {
  const { desk, other, agent, ask } = await scene();
  other.routes['/send'] = '<form method=post><button>Send</button></form>';
  const send = async () => agent.call('browser_click', { target: ref(await ask('/send'), 'Send') });
  const level = async () => (await w.json('site', 'list')).find(({ site }) => site === other.origin).level;
  expect(await level()).toBe('act');
  await send();
  expect(other.posts()).toHaveLength(1);

  await desk.click(await pointOf(desk, 'nav button', 'Access'));
  await panel.sees('then not listed');
  await panel.evaluate(`document.querySelector('[aria-label="Level of ${other.origin}"]').focus()`);
  for (const lower of ['work', 'review', 'read']) {
    await desk.xdotool('key', 'Up');
    await expect.poll(level).toBe(lower);
  }
  expect(await send()).toMatch(/^error\[approval_pending\]/);

  const { host, request } = await consoleOf(w);
  const { id, offers } = await request();
  await host.call('answer', { id, choice: offers.findIndex((offer) => offer.includes('level act')), duration: 'hour' });
  expect(await level()).toBe('act');
  await w.cli('site', 'allow', other.origin, '--level', 'read');
  expect(await send()).toMatch(/^error\[approval_pending\]/);
  expect(other.posts()).toHaveLength(1);
  expect(await w.json('grant', 'list')).toEqual([]);
});

test('a double click removes one site, adding lifts no denial, and bad input stays in the field', async () => {
  const { desk } = await scene();
  for (const name of ['a', 'b', 'c']) await w.cli('site', 'deny', `${name}.example.com`);
  const denied = async () => (await w.json('site', 'list')).filter(({ level }) => level === 'deny').length;
  await panel.sees('c.example.com');
  await desk.click(await pointOf(desk, '[aria-label="Remove https://a.example.com"]'), 2);
  await expect.poll(denied).toBe(2);

  await desk.click(await pointOf(desk, 'input'));
  await desk.xdotool('type', 'B.example.com\n');
  await panel.sees('is denied');
  await desk.xdotool('type', ' and more\n');
  await panel.sees('is not a site');
  expect(await panel.evaluate(`document.querySelector('input').value`)).toBe('B.example.com and more');
  expect(await denied()).toBe(2);
});

test('the panel stays while an agent clicks, and after it is ended', async () => {
  const { desk, site, agent, waiting } = await scene();
  site.routes['/orders'] = '<title>Orders</title><button>Send</button>';
  await desk.click(await pointOf(desk, 'nav button', 'Now'));
  const page = await agent.ok('browser_navigate', { url: `${site.origin}/orders` });
  await agent.ok('browser_click', { target: ref(page, 'Send') });
  await panel.sees('Clicked "Send" on Orders');
  await desk.click(await pointOf(desk, '.agent button', 'Pause'));
  await expect.poll(() => agent.call('status')).toMatch(/^error\[paused\]/);
  await desk.click(await pointOf(desk, '.agent button', 'End'));
  await panel.sees('No agent is connected');
  await expect.poll(async () => (await w.json('status')).tabs).toEqual([]);
  expect(await waiting()).toBe(0);
  expect(await agent.call('status')).toMatch(/^error\[denied\]/);
});
