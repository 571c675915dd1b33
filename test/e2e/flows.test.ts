import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { outside, world } from '../support/world.ts';

const passage = 'The board approved the purchase of Halvorsen Marine';

async function scene() {
  const w = world();
  const project = join(w.folder, 'project');
  const notes = join(project, 'notes.txt');
  mkdirSync(project);
  writeFileSync(notes, `${passage}.\n`);
  await w.cli('workspace', 'add', project);
  const site = await w.site({}, 'act');
  const search = (agent, words) => agent.call('browser_navigate', { url: `${site.origin}/?q=${words}` });
  return { w, project, notes, site, search };
}

test('the owner sees the passage, its source and its destination, and can allow the flow for good', async () => {
  const { w, notes, site, search } = await scene();
  const agent = await w.agent();
  await agent.ok('fs_read', { path: notes });
  const refusal = await search(agent, passage);
  expect(refusal).toMatch(/^error\[approval_unavailable\]/);
  expect(outside(refusal)).not.toMatch(/Halvorsen|flow allow/);

  const owner = await consoleOf(w);
  const call = search(agent, Buffer.from(passage).toString('base64url'));
  expect((await owner.request()).effects).toContainEqual({
    what: 'Pass on text',
    where: `file:${notes} → ${site.origin}`,
    detail: expect.stringContaining('approved the purchase of Halvorsen'),
  });
  expect(site.requests).toEqual([]);
  await owner.answer('Allow text from');
  await call;
  owner.leave();
  await search(agent, passage);
  expect(site.requests).toHaveLength(2);
  expect(await w.json('flow', 'list')).toEqual([{ from: `file:${notes}`, to: site.origin }]);

  await w.cli('flow', 'remove', notes, `${site.origin}/page`);
  expect(await search(agent, `${passage} again`)).toMatch(/^error\[approval_unavailable\]/);
});

test('the strict setting asks about other words too, until the flow is allowed or the reading forgotten', async () => {
  const { w, project, notes, site, search } = await scene();
  await w.cli('config', 'set', 'provenance', 'strict');
  const agent = await w.agent();
  await agent.ok('fs_read', { path: notes });
  expect(await search(agent, 'they buy a shipping firm')).toMatch(/^error\[approval_unavailable\]/);
  expect((await w.run('flow', 'forget')).exitCode).toBe(1);
  expect(site.requests).toEqual([]);

  await w.cli('stop');
  await w.cli('flow', 'forget');
  expect(await search(await w.agent(), 'tides')).not.toMatch(/^error/);
  await w.cli('flow', 'allow', project, 'Example.com');
  expect(await w.json('flow', 'list')).toEqual([{ from: `file:${project}`, to: 'https://example.com' }]);
});
