// The owner types with real keys while an agent's page opens all that a page can.
import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { desktopOf } from '../support/desktop.ts';
import { eventually, ownerOf, panelUrl } from '../support/owner.ts';
import { ref, sharedWorld, world } from '../support/world.ts';

const openers = {
  Link: '<a href=/child?link target=_blank>Link</a>',
  Form: '<form action=/child?form method=post target=_blank><button name=sent value=yes>Form</button></form>',
  Tab: `<button onclick="window.open('/child?tab')">Tab</button>`,
  Popup: `<button onclick="window.open('/child?popup', '', 'width=300,height=200')">Popup</button>`,
  Apart: `<button onclick="window.open('/child?apart', '', 'popup, NoReferrer')">Apart</button>`,
  Document: `<button onclick="document.open('/child?document', '', 'width=300')">Document</button>`,
  Frame: `<iframe></iframe><button onclick="frames[0].open(origin + '/child?frame', '', 'width=300')">Frame</button>`,
  Timer: `<button onclick="setTimeout(() => window.open('/child?timer', '', 'width=300'), 900)">Timer</button>`,
};
const work = `<title>Work</title>${Object.values(openers).join('')}
  <p onclick="event.stopPropagation()"><a href=/child?shifted>Shifted</a></p>
  <p contenteditable aria-label=Editor><a href=/child?edited style=display:block>Edited</a></p>
  <button onclick="setTimeout(() => confirm('Sure?'), 900)">Confirm</button>
  <button onclick="print()">Print</button>
  <button onclick="document.documentElement.requestFullscreen()">Fullscreen</button>
  <button onclick="documentPictureInPicture.requestWindow()">Floating</button>
  <button onclick="onbeforeunload = (event) => event.preventDefault(); location = '/child'">Leave</button>
  <script>onmessage = ({ data }) => fetch('/heard' + data)</script>`;
const child = `<title>Child</title><script>opener?.top.postMessage(location.search, '*')</script>`;

const w = sharedWorld();
let shared;
function scene() {
  shared ??= (async () => {
    const desk = await desktopOf(w);
    const owner = await ownerOf(w);
    const notes = '<title>Notes</title>Notes <textarea autofocus></textarea>';
    const site = await w.site({ '/': work, '/child': child, '/notes': notes }, 'act');
    const editor = await desk.openEditor();
    await desk.activate(editor.id);
    const agent = await w.agent();
    await agent.ok('browser_navigate', { url: site.origin });
    const window = await desk.find('Work');
    const title = () => desk.xdotool('getactivewindow', 'getwindowname');
    const countTabs = async () => (await w.json('status')).tabs.length;

    async function openEverything(dialogs = ['Confirm', 'Leave']) {
      await agent.ok('browser_tabs', { action: 'select', index: 0 });
      const page = await agent.ok('browser_navigate', { url: site.origin });
      const click = (name, modifiers = []) => agent.call('browser_click', { target: ref(page, name), modifiers });
      await agent.ok('browser_click', { target: 'textbox "Editor"', modifiers: ['Shift'] });
      for (const name of [...Object.keys(openers), 'Shifted']) {
        const before = await countTabs();
        await click(name, name === 'Shifted' ? ['Shift'] : []);
        await expect.poll(countTabs, { message: name }).toBe(before + 1);
        await agent.ok('browser_tabs', { action: 'select', index: 0 });
      }
      for (const name of ['Print', 'Floating', 'Fullscreen']) await click(name);
      for (const name of dialogs) {
        await click(name);
        await eventually(() => agent.ok('browser_handle_dialog', { accept: name === 'Leave' }));
      }
    }

    /** The owner presses `key` for a new tab or window, and opens a page to type in. */
    async function openNotes(key) {
      const before = (await owner.targets()).map(({ id }) => id);
      await desk.xdotool('key', key);
      const page = await owner.attach(({ id, type }) => type === 'page' && !before.includes(id));
      // Chromium drops an address that is entered while its new tab page loads.
      await eventually(async () =>
        expect(await page.evaluate('location.protocol + document.readyState')).toBe('chrome:complete'),
      );
      await expect.poll(title).toContain('New Tab');
      // The page sees this shortcut first, so the address bar gets the keyboard a little later.
      await desk.xdotool('key', 'ctrl+l');
      await expect.poll(() => page.evaluate('document.hasFocus()')).toBe(false);
      await desk.xdotool('type', `${site.origin}/notes\n`);
      await expect.poll(title).toContain('Notes');
      await expect.poll(() => page.evaluate('document.hasFocus() && document.activeElement.type')).toBe('textarea');
      // A page gets no keys until it has been painted.
      await expect.poll(() => page.evaluate('performance.getEntriesByName("first-contentful-paint").length')).toBe(1);
      return () => page.evaluate('document.activeElement.value');
    }
    return { desk, owner, site, editor, agent, window, openEverything, openNotes };
  })();
  return shared;
}

test('another program keeps every key and stays on top, and the pages work as they would', async () => {
  const { desk, site, editor, openEverything } = await scene();
  await expect.poll(async () => (await desk.stack()).at(-1)).toBe(editor.id);
  const inFront = await desk.watchFront();
  const typed = await desk.typeDuring(openEverything);
  await expect.poll(editor.text, { timeout: 5000 }).toBe(typed);
  expect(inFront()).toEqual([editor.id]);

  const request = (url) => site.requests.find((each) => each.url === url);
  expect(request('/child?form')).toMatchObject({ method: 'POST', body: 'sent=yes' });
  expect(request('/child?edited')).toBeUndefined();
  expect(request('/child?shifted')).toBeDefined();
  expect(request('/child?popup').headers.referer).toBe(`${site.origin}/`);
  expect(request('/child?apart').headers.referer).toBeUndefined();
  const heard = site.requests.flatMap(({ url }) => /^\/heard\?(.*)/.exec(url)?.[1] ?? []);
  expect(heard).toEqual(['tab', 'popup', 'document', 'frame', 'timer']);
});

test.each([
  ['a click', ({ desk, window }) => desk.xdotool('mousemove', '--window', window, 700, 600, 'click', 1)],
  ['the window switcher', ({ desk }) => desk.xdotool('keydown', 'alt', 'key', 'Tab', 'sleep', 0.3, 'keyup', 'alt')],
  ['a task bar', ({ desk, window }) => desk.activate(window)],
  [
    'a notification',
    async ({ desk, owner, agent }) => {
      await w.cli('config', 'set', 'approvals.waitSeconds', '0');
      await agent.call('browser_navigate', { url: (await w.site()).origin });
      // Chromium draws its notifications in the lower right corner.
      await eventually(async () => {
        await desk.click({ x: 1180, y: 955 });
        await expect.poll(owner.targets, { timeout: 3000 }).toContainEqual(expect.objectContaining({ url: panelUrl }));
      });
    },
  ],
  [
    'Take over',
    async () => {
      const { host } = await consoleOf(w);
      await host.call('handTab', { tab: (await w.json('status')).tabs.at(-1).id, agent: null });
    },
  ],
])("the owner enters an agent's window by %s", async (_, enter) => {
  const { desk, editor, window, openNotes } = await scene();
  await desk.activate(editor.id);
  await expect.poll(() => desk.states(window)).toContain('BELOW');
  await enter(await scene());
  await expect.poll(async () => [await desk.focused(), (await desk.stack()).at(-1)]).toEqual([window, window]);
  const text = await openNotes('ctrl+t');
  await desk.xdotool('type', 'mine');
  await expect.poll(text).toBe('mine');
  await desk.xdotool('key', 'ctrl+w');
});

test.each([
  ['a window of their own', 'ctrl+n'],
  ["a tab of their own in the agent's window", 'ctrl+t'],
])('the owner keeps every key in %s', async (_, key) => {
  const { desk, window, openEverything, openNotes } = await scene();
  await desk.activate(window);
  const text = await openNotes(key);
  const own = await desk.focused();
  const inFront = await desk.watchFront();
  const typed = await desk.typeDuring(() => openEverything(['Confirm']));
  await expect.poll(text, { timeout: 5000 }).toBe(typed);
  expect(inFront()).toEqual([own]);
});

test.each(['before', 'after'])(
  'a page that asks whether to leave does not block an owner who came %s',
  async (when) => {
    const { desk, site, editor, agent, window, openNotes } = await scene();
    await desk.activate(window);
    const text = await openNotes('ctrl+n');
    const own = await desk.focused();
    if (when === 'after') await desk.activate(editor.id);
    const page = await agent.ok('browser_navigate', { url: site.origin });
    const leave = () => agent.ok('browser_click', { target: ref(page, 'Leave') });
    expect(await leave()).toContain('(beforeunload)');
    await desk.activate(own);
    await eventually(async () => {
      await desk.xdotool('mousemove', '--window', own, 80, 120, 'click', 1, 'type', 'x');
      expect(await text()).toContain('x');
    });
    expect(await agent.ok('browser_handle_dialog', { accept: true })).toContain('The page was not left');
    expect(await leave()).toContain('Child');
  },
);

test.each([
  ['a window that a script opens at a Shift click', ['Shift'], {}],
  ['a tab on a desktop that cannot keep windows back', [], { WAYLAND_DISPLAY: 'absent' }],
])('%s gives the keyboard back, each time', async (_, modifiers, env) => {
  const own = world();
  const desk = await desktopOf(own);
  Object.assign(own.env, env);
  const opener = `<button onclick="window.open('/child' + location.search)">Open</button>`;
  const site = await own.site({ '/': opener, '/child': '<script>document.title = location.search</script>' }, 'act');
  const editor = await desk.openEditor();
  await desk.activate(editor.id);
  const agent = await own.agent();
  for (const name of ['first', 'second', 'third']) {
    await agent.ok('browser_navigate', { url: `${site.origin}/?${name}` });
    // Each round stands alone: for a second after one, any rise of that window is undone.
    await agent.ok('browser_wait_for', { time: 1.2 });
    await agent.ok('browser_click', { target: 'button "Open"', modifiers });
    await desk.find(`${name} - Chromium`, true);
    await expect.poll(async () => [await desk.focused(), (await desk.stack()).at(-1)]).toEqual([editor.id, editor.id]);
  }
});

test("an agent's new window stays behind while the owner has an incognito one", async () => {
  const { desk, site, agent, window } = await scene();
  await desk.activate(window);
  await desk.xdotool('key', 'ctrl+shift+n');
  await desk.find('Incognito');
  site.routes['/later'] = '<title>Later</title>';
  await agent.ok('browser_tabs', { action: 'new', url: `${site.origin}/later` });
  const later = await desk.find('Later');
  await expect.poll(() => desk.states(later)).toContain('BELOW');
  expect(await desk.states(await desk.find('Incognito'))).not.toContain('BELOW');
});

test('doctor says whether the keyboard is kept, and if not, why', async () => {
  const own = world();
  await desktopOf(own);
  const display = async () => (await own.json('doctor', '--no-launch')).checks.find(({ name }) => name === 'display');
  expect(await display()).toMatchObject({ state: 'ok', detail: expect.stringContaining('background') });
  own.env.WAYLAND_DISPLAY = 'wayland-test';
  expect(await display()).toMatchObject({ state: 'warn', detail: expect.stringContaining('not X11') });
});
