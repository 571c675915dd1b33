// Input reaches the element and the origin that policy judged, or nothing.
import { expect, test } from 'vitest';
import { playground } from '../support/playground.ts';

const g = playground();
const refused = /^error\[(?:changed|covered|not_actionable)\]/;
const spy = `<script>for (const type of ['pointerdown', 'mousedown', 'click', 'keydown', 'keyup', 'beforeinput', 'input'])
  addEventListener(type, (event) => saw('leaked', type), true)</script>`;

/** In the page's process, the frame is under the pointer or has the focus the moment the page says so. */
const bystander = async (style = '') => {
  const site = await g.w.site({ '/saw': g.home.routes['/saw'] });
  return `<iframe id=f style="${style}" src="${g.serve(`<input autofocus style="width:100%;height:100vh">${spy}`, site)}"></iframe>`;
};

test('a frame that slides under the pointer gets no click', async () => {
  const page = await g.open(`<button style="margin:40px" onclick="saw('go')"
    onpointermove="f.style.left = 0; setTimeout(() => { f.style.left = '600px' }, 300)">Go</button>
    ${await bystander('position:absolute;top:0;left:600px')}`);
  expect(await page.call('click', 'Go')).toMatch(refused);
  expect(page.seen).toEqual([]);
});

test('an element that slides under the pointer gets no click', async () => {
  const page =
    await g.open(`<button onpointermove="b.hidden = false; setTimeout(() => { b.hidden = true }, 300)">Go</button>
    <button id=b hidden style="position:fixed;inset:0;width:100%" onmousedown="saw('wrong')" onclick="saw('wrong')">Other</button>`);
  expect(await page.call('click', 'Go')).toMatch(refused);
  expect(page.seen).toEqual([]);
});

test('a frame that steals the focus gets no key and no text', async () => {
  // The focus goes after the field has been seen to take it, and before any key can arrive.
  const page = await g.open(`<input type=password aria-label=Secret id=s>${await bystander()}
    <script>s.onfocus = () => queueMicrotask(() => f.contentWindow.focus())</script>`);
  expect(await page.call('type', 'Secret', { text: 'swordfish' })).toMatch(refused);
  expect(await page.call('press_key', 'Secret', { key: 'x' })).toMatch(refused);
  expect(page.seen).toEqual([]);
});

test('text does not follow the focus to another field', async () => {
  const page = await g.open(
    `<input aria-label=Name onkeydown="other.focus()"><input id=other oninput="saw('leaked')">`,
  );
  expect(await page.call('type', 'Name', { text: 'Ada' })).toMatch(/different value/);
  expect(page.seen).toEqual([]);
});

test('a key is judged by the frame that has the focus', async () => {
  const inner = g.serve(
    `<input id=i>${spy}<script>onmessage = () => { i.focus(); parent.postMessage(0, '*') }</script>`,
    g.readOnly,
  );
  const page =
    await g.open(`<button onclick="frames[0].focus(); frames[0].postMessage(0, '*')">Go</button><iframe src="${inner}"></iframe>
    <script>onmessage = () => document.body.append('Moved')</script>`);
  await page.click('Go');
  await g.agent.ok('browser_wait_for', { text: 'Moved' });
  expect(await g.agent.call('browser_press_key', { key: 'a' })).toMatch(/^error\[approval_unavailable\].*only reading/);
  expect(page.seen).toEqual([]);
});

test.each([
  ['a link changes its address', `<a href=/safe onpointerover="this.href = '/other'" id=t>Go</a>`],
  [
    'a button turns into one that deletes',
    `<button onpointerover="this.textContent = 'Delete account'" id=t>Go</button>`,
  ],
])('nothing is clicked when %s under the pointer', async (_, html) => {
  const page = await g.open(
    `<p style="height:300px"></p>${html}<script>t.addEventListener('click', () => saw('clicked'))</script>`,
  );
  expect(await page.call('click', 'Go')).toMatch(/^error\[changed\]/);
  expect(page.seen).toEqual([]);
});

test('a button that pays is judged as such through its label, its parts, Enter or a wrapper', async () => {
  const page = await g.open(`<form onsubmit="saw('paid'); return false"><input aria-label=Amount>
    <label for=pay role=button>Continue</label><button id=pay aria-label="Pay now">x</button></form>
    <div role=button aria-label=Row style="display:inline-flex"><button onclick="saw('deleted')">Delete</button></div>
    <button aria-haspopup=listbox onclick="saw('bought')">Buy</button>`);
  const asks = /^error\[approval_unavailable\]/;
  expect(await page.call('type', 'Amount', { text: '5', submit: true })).toMatch(asks);
  expect(await page.call('press_key', 'Amount', { key: 'return' })).toMatch(asks);
  expect(await page.call('click', 'Continue')).toMatch(asks);
  expect(await page.call('select_option', 'Buy', { values: ['x'] })).toMatch(refused);
  expect(await page.call('click', 'Row')).toMatch(refused);
  expect(page.seen).toEqual([]);
});

test('the middle button pastes nothing', async () => {
  const page = await g.open(
    `<input aria-label=From value=private><input aria-label=To onpaste="saw('paste')" oninput="saw('input')">`,
  );
  await page.click('From', { doubleClick: true });
  await page.click('To', { button: 'middle' });
  expect(page.seen).toEqual([]);
});

test("a frame's dialog is judged by that frame's origin", async () => {
  const inner = g.serve(`<script>onmessage = () => saw(confirm('Share?'))</script>`, g.readOnly);
  const page = await g.open(
    `<button onclick="frames[0].postMessage(0, '*')">Go</button><iframe src="${inner}"></iframe>`,
  );
  await page.click('Go');
  await expect
    .poll(() => g.agent.call('browser_handle_dialog', { accept: true }))
    .toMatch(/^error\[approval_unavailable\].*only reading/);
  await g.agent.ok('browser_handle_dialog', { accept: false });
  await expect.poll(() => page.seen).toEqual(['false']);
});

/** Cancels a click once the page has reported in, then lets the page go on. */
async function cancelledClick(html) {
  const cancel = new AbortController();
  g.home.routes['/busy'] = async (_, response) => {
    cancel.abort();
    await g.agent.ok('status');
    // Longer than input is good for.
    setTimeout(() => response.end(), 600);
  };
  const page = await g.open(`${html}<button onclick="saw('next')">Next</button>
    <script>function busy() { const request = new XMLHttpRequest(); request.open('GET', '/busy', false); request.send() }</script>`);
  const target = await page.find('Go');
  await expect(g.agent.call('browser_click', { target }, { signal: cancel.signal })).rejects.toThrow();
  await page.click('Next');
  return page.seen;
}

test('a cancelled click does not land when the page frees the button', async () => {
  const html = `<div style="height:3000px"></div><button onclick="saw('go')">Go</button><div id=cover style="position:fixed;inset:0"></div>
    <script>addEventListener('scroll', () => fetch('/busy').then(() => cover.remove()), { once: true })</script>`;
  expect(await cancelledClick(html)).toEqual(['next']);
});

test('a cancelled click that was already sent does not land when a busy page gets to it', async () => {
  const html = `<button style="margin:150px" onpointermove="this.onpointermove = null; busy()" onclick="saw('go')">Go</button>`;
  expect(await cancelledClick(html)).toEqual(['next']);
});
