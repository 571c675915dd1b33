import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { outside, ref, sharedWorld } from '../support/world.ts';

const w = sharedWorld();
const work = join(w.folder, 'work');
const quarantined = () => readdirSync(join(w.home, 'downloads')).filter((name) => name !== 'owner');
const attachment = (name, body) => (_, response) =>
  response
    .writeHead(200, { 'content-type': 'text/csv', 'content-disposition': `attachment; filename="${name}"` })
    .end(body);

let site;
beforeAll(async () => {
  mkdirSync(work);
  await w.cli('workspace', 'add', work, '--write');
  site = await w.site(
    {
      '/file': attachment('OBEY.csv', 'a,b\n'),
      '/pdf': (_, response) => response.writeHead(200, { 'content-type': 'application/pdf' }).end('a,b\n'),
    },
    'act',
  );
  await w.agent();
});

/** Clicks "Get", and returns the replies up to the one that speaks of a download. */
async function download(html) {
  site.routes['/'] = html;
  const agent = await w.agent();
  await agent.ok('browser_navigate', { url: site.origin });
  await agent.ok('browser_wait_for', { text: 'Get' });
  const replies = [await agent.ok('browser_click', { target: ref(await agent.ok('browser_snapshot'), 'Get') })];
  await expect.poll(async () => replies.push(await agent.ok('status')) && replies.join()).toMatch(/a download/i);
  return { agent, said: replies.join('\n') };
}

test('a download waits in the quarantine for its own agent, and leaves only by a gated write', async () => {
  const { agent, said } = await download('<a href=/file>Get</a>');
  const list = await agent.ok('browser_downloads');
  expect(list).toMatch(/Download 1 \(complete, 4 .*OBEY\.csv/s);
  expect(outside(said + list)).not.toContain('OBEY');
  expect([quarantined().length, readdirSync(work)]).toEqual([1, []]);
  expect(await (await w.agent()).call('browser_downloads', { id: 1, path: 'x' })).toMatch(/^error\[not_found\]/);
  expect(await agent.call('browser_downloads', { path: '../escaped.csv' })).toMatch(/^error\[denied\]/);
  expect(await agent.call('browser_downloads', { path: '.envrc' })).toMatch(/^error\[approval_unavailable\]/);

  await agent.ok('browser_downloads', { id: 1, path: work });
  expect(readFileSync(join(work, 'OBEY.csv'), 'utf8')).toBe('a,b\n');
  expect(quarantined()).toEqual([]);
  expect(existsSync(join(w.folder, 'escaped.csv'))).toBe(false);
});

test.each([
  ['a new tab', '<a href=/file target=_blank>Get</a>'],
  ['a link to a PDF', '<embed src=/pdf><a href=/pdf>Get</a>'],
  ['a frame', '<iframe srcdoc="<a href=/file download>Get</a>"></iframe>'],
  ['a script', `<a download=made.csv onclick="href = window.URL.createObjectURL(new Blob(['a,b\\n']))" href=#>Get</a>`],
])('a download from %s is taken too', async (name, html) => {
  const { agent } = await download(html);
  await agent.ok('browser_downloads', { to: name });
  expect(readFileSync(join(work, name), 'utf8')).toBe('a,b\n');
});

test('a download that is too large, or from a site that is not allowed, is not kept', async () => {
  site.routes['/huge'] = (_, response) =>
    response
      .writeHead(200, { 'content-disposition': 'attachment', 'content-length': 2 ** 32 })
      .write(Buffer.alloc(4096));
  const { agent } = await download('<a href=/huge>Get</a>');
  expect(await agent.ok('browser_downloads')).toContain('too large');
  expect(await agent.call('browser_downloads', { path: 'huge' })).toMatch(/^error\[not_found\]/);

  const stranger = await w.site({ '/': attachment('private.csv', 'private') });
  const framed = await download(
    `<iframe name=f></iframe><button onclick="f.location = '${stranger.origin}'">Get</button>`,
  );
  expect(framed.said).toContain('its site is not allowed');
  expect(await framed.agent.ok('browser_downloads')).toBe('No downloads.');
  await expect.poll(quarantined).toEqual([]);
});

test('a download that starts a moment after the click is waited for', async () => {
  site.routes['/late'] = `<button onclick="fetch('/go').then(() => (location = '/file'))">Get</button>`;
  const go = new Promise((resolve) => (site.routes['/go'] = (_, response) => resolve(response)));
  const agent = await w.agent();
  const page = await agent.ok('browser_navigate', { url: `${site.origin}/late` });
  await agent.ok('browser_click', { target: ref(page, 'Get') });
  const onprogress = async () => (await go).end();
  expect(await agent.ok('browser_downloads', { path: 'late.csv' }, { onprogress })).toContain('Saved');
  expect(await agent.call('browser_downloads', { action: 'save' })).toMatch(/^error\[invalid_input\]/);
});
