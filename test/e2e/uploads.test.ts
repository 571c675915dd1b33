import { mkdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { ref, sharedWorld } from '../support/world.ts';

const w = sharedWorld();
const work = join(w.folder, 'work');
const bytes = Buffer.from([0, 255, 128, 13, 10, 7]);
const send = `<script>async function send(files) { for (const file of files)
  await fetch('/got', { method: 'POST', body: [file.name, file.type, [...new Uint8Array(await file.arrayBuffer())].slice(0, 6), file.size].join(' ') }) }</script>`;
const field = '<label>It <input type=file onchange="send(files)"></label>';
const hiddenField = `<input id=f type=file hidden onchange="send(files)"><button onclick="f.click()">It</button>`;
const looseField = `<button onclick="const f = document.createElement('input'); f.type = 'file'; f.onchange = () => send(f.files); f.click()">It</button>`;

let site;
let framed;
let agent;
beforeAll(async () => {
  mkdirSync(work);
  writeFileSync(join(work, 'résumé.pdf'), bytes);
  writeFileSync(join(w.folder, 'outside.txt'), 'private');
  symlinkSync(join(w.folder, 'outside.txt'), join(work, 'link.txt'));
  await w.cli('workspace', 'add', work);
  site = await w.site({}, 'act');
  framed = await w.site({ '/': send + hiddenField }, 'act', 'localhost');
  agent = await w.agent();
});
beforeEach(() => {
  site.requests.length = 0;
});

async function open(html) {
  site.routes['/'] = send + html;
  await agent.ok('browser_navigate', { url: site.origin });
  await agent.ok('browser_wait_for', { text: 'It' });
  return ref(await agent.ok('browser_snapshot'), 'It');
}

async function approved(args) {
  const owner = await consoleOf(w);
  const reply = agent.call('browser_file_upload', { paths: ['résumé.pdf'], ...args });
  const asked = await owner.answer('once');
  expect(asked.risk).toBe('high');
  return reply;
}

const received = (at = site) => expect.poll(() => at.posts().map(({ body }) => body));
const theFile = ['résumé.pdf application/pdf 0,255,128,13,10,7 6'];

test.each([
  ['a file field', field],
  ['a button for a hidden field', hiddenField],
  ['a button for a field that is in no document', looseField],
  [
    'a drop zone',
    `<div role=button ondragover="event.preventDefault()" ondrop="event.preventDefault(); send(event.dataTransfer.files)">It</div>`,
  ],
])('%s gets the exact bytes', async (_, html) => {
  expect(await approved({ target: await open(html) })).toContain('The page has the file.');
  await received().toEqual(theFile);
});

test("a button in another site's frame gets them too", async () => {
  await approved({ target: await open(`<iframe src="${framed.origin}"></iframe>`) });
  await received(framed).toEqual(theFile);
});

test('a click that opens a file chooser says so, and the upload then needs no target', async () => {
  const replies = [await agent.ok('browser_click', { target: await open(looseField) })];
  await expect.poll(async () => replies.push(await agent.ok('status')) && replies.join()).toContain('asks for a file');
  await approved({});
  await received().toEqual(theFile);
});

test('a large file arrives whole, and one over the limit is refused', async () => {
  const target = await open(field);
  writeFileSync(join(work, 'big.bin'), Buffer.alloc(3_000_000, 1));
  await approved({ target, paths: 'big.bin' });
  await received().toEqual(['big.bin application/octet-stream 1,1,1,1,1,1 3000000']);
  truncateSync(join(work, 'big.bin'), 40_000_000);
  expect(await approved({ target, paths: ['big.bin'] })).toMatch(/^error\[limit\]/);
});

test('nothing is uploaded unasked, from outside a workspace, or to what cannot take it', async () => {
  const target = await open(field);
  const upload = (path) => agent.call('browser_file_upload', { target, paths: [path] });
  await expect.poll(() => upload('résumé.pdf')).toMatch(/^error\[approval_unavailable\]/);
  for (const path of ['../outside.txt', 'link.txt', join(w.home, 'config.json')]) {
    expect(await upload(path)).toMatch(/^error\[denied\]/);
  }
  expect(await approved({ target, paths: ['résumé.pdf', 'résumé.pdf'] })).toContain('takes only one file');
  expect(await approved({ target: await open('<button>It</button>') })).toMatch(/^error\[not_actionable\]/);
  expect(site.posts()).toEqual([]);
});
