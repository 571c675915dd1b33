// React, Material UI, Quill and IMask, judged by the state that they themselves hold.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { playground } from '../support/playground.ts';
import { ref } from '../support/world.ts';

const g = playground();
const differs = 'different value';

beforeAll(async () => {
  const entry = fileURLToPath(new URL('../fixtures/libraries.jsx', import.meta.url));
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    jsx: 'automatic',
  });
  g.home.routes['/form.js'] = (_, response) => response.end(outputFiles[0].text);
});

async function openForm(extra = '') {
  const page = await g.open(`<div id=root></div><script src=/form.js></script>${extra}`);
  await g.agent.ok('browser_wait_for', { text: 'Old words' });
  const state = async () => {
    await page.click('button "Save"');
    return JSON.parse(page.seen.at(-1));
  };
  return { ...page, state };
}

test('one call fills controlled inputs and styled controls', async () => {
  const page = await openForm();
  const values = {
    Name: '김민준',
    Day: '2031-03-31',
    'combobox "Land': 'Norway',
    Size: 'L',
    Gift: true,
    News: true,
    Volume: 65,
  };
  const fields = [];
  for (const [name, value] of Object.entries(values)) fields.push({ target: await page.find(name), value });
  expect(await g.agent.ok('browser_fill_form', { fields })).not.toContain(differs);
  expect(await page.state()).toMatchObject({
    name: '김민준',
    day: '2031-03-31',
    land: 'Norway',
    size: 'L',
    gift: true,
    news: true,
    volume: 65,
  });
});

test('options are chosen in an autocomplete and in a list that takes several', async () => {
  const page = await openForm();
  expect(await page.select('City', 'Bern')).not.toContain(differs);
  expect(await page.select('combobox "Tags', 'b', 'c')).not.toContain(differs);
  await page.press('Escape');
  expect(await page.state()).toMatchObject({ city: 'Bern', tags: ['b', 'c'] });
});

test('the replies alone lead through a menu and a dialog that fade in', async () => {
  const page = await openForm();
  const follow = (reply, name) => g.agent.ok('browser_click', { target: ref(reply, name) });
  await follow(await follow(await page.click('More'), 'Archive'), 'Agree');
  await page.click('Second');
  expect(await page.state()).toMatchObject({ archived: true, tab: 1 });
});

test.each([
  ['alone', ''],
  ['beside a frame', '<iframe></iframe>'],
])('a mask and a rich-text editor hold the text, %s', async (_, extra) => {
  const page = await openForm(extra);
  expect(await page.type('Phone', '5551234567')).toMatch(/different value.*\(555\) 123-4567/s);
  expect(await page.type('Story', 'Once upon\na time 👋')).not.toContain(differs);
  await page.press('Control+a', 'Control+b');
  expect(await page.state()).toMatchObject({
    phone: '5551234567',
    story: 'Once upon\na time 👋\n',
    rich: expect.stringContaining('<strong>Once upon</strong>'),
  });
});
