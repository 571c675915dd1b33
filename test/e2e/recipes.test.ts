import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { outside, ref, sharedWorld } from '../support/world.ts';

const w = sharedWorld();
let site;
let agent;

const list = (cities) =>
  `<table>${cities.map((city, at) => `<tr><td>${at + 1}<td>Open<td>${city}<td><a id=a${at} href="/edit?${city}">Edit</a>`).join('')}</table>`;
const form = (button = 'Save') =>
  `<form method=post><input name=note aria-label=Note><button>${button}</button></form>`;
const editing = (html) => (request, response) => response.end(request.method === 'POST' ? '<h1>Saved</h1>' : html);
const fileOf = (name) => join(w.home, `recipes/${name}.json`);
const sent = () =>
  site.requests.splice(0).flatMap(({ method, url, body }) => (method === 'POST' ? `${url} ${body}` : []));

beforeAll(async () => {
  site = await w.site({ '/': list(['Oslo', 'Lima', 'Bern']), '/edit': editing(form()) }, 'act');
  agent = await w.agent();
  const page = await agent.ok('browser_navigate', { url: `${site.origin}/?q=Lima` });
  const edit = await agent.ok('browser_click', { target: ref(page.slice(page.lastIndexOf('Lima')), 'Edit') });
  await agent.ok('browser_type', { target: ref(edit, 'Note'), text: 'Rain in Lima' });
  await agent.ok('browser_click', { target: ref(edit, 'Save') });
  await agent.ok('recipe_save', { name: 'Weather note', params: { city: 'Lima', sky: 'Rain' } });
  sent();
});

test('a recipe replays with other values on a page in another order, by tool and by command', async () => {
  site.routes['/'] = list(['Bern', 'Rome', 'Lima', 'Oslo']);
  const reply = await agent.ok('recipe_run', { name: 'weather-note', params: { city: 'Rome', sky: 'Sun & wind' } });
  expect(reply).toContain('Saved');
  expect(site.requests[0].url).toBe('/?q=Rome');
  expect(sent()).toEqual(['/edit?Rome note=Sun+%26+wind+in+Rome']);
  await w.cli('recipe', 'run', 'weather-note', '{"city":"Oslo","sky":"Snow"}');
  expect(sent()).toEqual(['/edit?Oslo note=Snow+in+Oslo']);
  expect(await w.json('recipe', 'list')).toEqual([
    { name: 'weather-note', params: ['city', 'sky'], steps: 4, sites: [site.origin] },
  ]);
  const status = await agent.ok('status');
  expect([status.includes('weather-note(city, sky)'), outside(status).includes('weather')]).toEqual([true, false]);
});

test('it stops at the step that no longer fits, and the agent goes on from there', async () => {
  site.routes['/edit'] = editing(form('Store'));
  const reply = await agent.call('recipe_run', { name: 'weather-note', params: { city: 'Bern', sky: 'Fog' } });
  expect(reply).toMatch(/^error\[not_found\]: The recipe stopped at step 4 of 4/);
  expect(outside(reply)).not.toContain('Save');
  expect(sent()).toEqual([]);
  await agent.ok('browser_click', { target: 'button "Store"' });
  expect(sent()).toEqual(['/edit?Bern note=Fog+in+Bern']);
  site.routes['/edit'] = editing(form());
  site.routes['/'] = list(['Bern West', 'Lima']);
  expect(await w.run('recipe', 'run', 'weather-note', '{"city":"Bern","sky":"Fog"}')).toMatchObject({ exitCode: 1 });
  expect(await agent.call('recipe_run', { name: 'weather-note', params: { city: 'Lima' } })).toMatch(
    /^error\[invalid_input\]/,
  );
  expect(sent()).toEqual([]);
});

test('it has no authority of its own', async () => {
  const bound = await w.agent();
  await bound.ok('permit_request', { task: 'Read', sites: [{ site: site.origin, level: 'read' }] });
  const reply = await bound.call('recipe_run', { name: 'weather-note', params: { city: 'Lima', sky: 'Fog' } });
  expect(reply).toMatch(/^error\[approval_unavailable\]: The recipe stopped at step 3/);
  expect(sent()).toEqual([]);
});

test('a password becomes a parameter, and replacing a recipe asks', async () => {
  site.routes['/login'] = '<input type=password aria-label=Password><input name=api_key aria-label=Key>';
  await agent.ok('browser_navigate', { url: `${site.origin}/login` });
  await agent.ok('browser_type', { target: 'textbox "Password"', text: 'Correct-Horse-42' });
  await agent.ok('browser_type', { target: 'textbox "Key"', text: 'Correct-Horse-43' });
  expect(await agent.call('recipe_save', { name: 'x', params: { user: 'nobody' } })).toContain('no step holds');
  expect(await agent.call('recipe_save', { name: '../x' })).toMatch(/^error\[invalid_input\]/);
  expect(await agent.ok('recipe_save', { name: 'login' })).toContain('secret1');
  const saved = readFileSync(fileOf('login'), 'utf8');
  expect(saved + JSON.stringify(await w.audit())).not.toContain('Correct-Horse');

  expect(await agent.call('recipe_save', { name: 'login', steps: 1 })).toMatch(/^error\[approval_unavailable\]/);
  expect(readFileSync(fileOf('login'), 'utf8')).toBe(saved);
  const owner = await consoleOf(w);
  const [asked] = await Promise.all([owner.answer('once'), agent.ok('recipe_save', { name: 'login', steps: 1 })]);
  expect(asked.effects[0].detail).toMatch(/^-.*browser_navigate/m);
  expect(JSON.parse(await w.cli('recipe', 'show', 'login')).steps).toHaveLength(1);
});

test('a file as an editor saves it runs, and a broken one hides no other', async () => {
  const steps = [{ tool: 'browser_navigate', args: { url: `${site.origin}/long` } }];
  site.routes['/long'] = `<main>${'<p>Many words follow here.'.repeat(500)}</main>`;
  writeFileSync(fileOf('edited'), `\ufeff${JSON.stringify({ version: 1, steps }, null, 1).replaceAll('\n', '\r\n')}`);
  writeFileSync(fileOf('broken'), JSON.stringify({ version: 1, steps: [{ tool: 'terminal_exec' }] }));
  const reply = await agent.ok('recipe_run', { name: 'edited' });
  expect(reply).toMatch(/Many words[\s\S]*more: cursor=/);
  expect(reply.length).toBeLessThan(2000);
  expect(await agent.call('recipe_run', { name: 'broken' })).toMatch(/^error\[invalid_input\]/);
  expect(await w.cli('recipe', 'list')).toMatch(/broken: .*\nedited\(\)/);
  await w.cli('recipe', 'remove', 'broken');
  expect(await agent.call('recipe_run', { name: 'broken' })).toMatch(/^error\[not_found\]/);
});

test("a count on a link's badge may change, and a number that says which thing is meant may not", async () => {
  const bar = (number) =>
    `<nav><a href=#all>Issues</a><a href=#own>Issues <b>${number}</b></a><a href=#bill/${number}>Bill <b>${number}</b></a></nav>
    <a href=#order>Order <b>${number}</b></a>`;
  site.routes['/counts'] = bar(3);
  const page = await agent.ok('browser_navigate', { url: `${site.origin}/counts` });
  for (const name of ['Issues 3', 'Bill 3', 'Order 3']) await agent.ok('browser_click', { target: ref(page, name) });
  await agent.ok('recipe_save', { name: 'counts' });
  const { steps } = JSON.parse(readFileSync(fileOf('counts'), 'utf8'));
  expect(steps.slice(2).map(({ args }) => args.target)).toEqual(['link "Bill 3"', 'link "Order 3"']);
  site.routes['/counts'] = bar(12);
  expect(await agent.call('recipe_run', { name: 'counts' })).toMatch(
    /^error\[not_found\]: The recipe stopped at step 3/,
  );
  expect(await agent.ok('browser_snapshot')).toContain('/counts#own');
});
