// What a release stored opens whole. store.js made the archives.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import { expect, onTestFinished, test } from 'vitest';
import { world } from '../support/world.ts';
import { storedAt } from './stored-at.js';

test.each(['3548cfb'])('the data home of %s', async (release) => {
  const place = storedAt(release);
  const unlock = await lock(place.folder, { realpath: false, retries: { retries: 100, maxTimeout: 1000 } });
  onTestFinished(() => unlock());
  const w = world();
  for (const folder of [w.folder, place.folder]) rmSync(folder, { recursive: true, force: true });
  Object.assign(w, place);
  mkdirSync(w.folder);
  await execa('tar', ['-xzf', join(import.meta.dirname, `${release}.tar.gz`), '--no-same-owner'], { cwd: w.folder });
  const file = (name) => readFileSync(join(w.folder, 'app', name), 'utf8');

  expect(await w.json('config', 'diff')).toEqual({ changes: [] });
  expect(await w.cli('site', 'list')).toMatch(/review +https:\/\/example.com\s+deny +https:\/\/ads.example.com/);
  expect(await w.json('grant', 'list')).toHaveLength(3);
  const records = await w.audit();
  expect(records).toContainEqual(expect.objectContaining({ tool: 'fs_write', outcome: 'ok' }));
  expect(await w.cli('report', '--since', '2020-01-01')).toMatch(/Changed \S+notes.txt[\s\S]*Ran `echo "export A=1"/);
  expect(await w.json('policy', 'replay')).toMatchObject({ replayed: 4, changed: 0 });

  const site = await w.site({}, 'act');
  const agent = await w.agent();
  await agent.ok('browser_navigate', { url: site.origin });
  expect(site.requests[0].headers.cookie).toBe('login=kept');
  const leak = await agent.call('browser_navigate', { url: `${site.origin}/k7f3a9c1e5b2d8046a1` });
  expect(leak).toContain('passes on text that was read somewhere else');

  await w.cli('undo', '--confirm');
  expect(file('notes.txt')).toContain('The vault opens');
  await w.cli('quarantine', 'restore', (await w.json('quarantine', 'list'))[0].id);
  expect(file('.envrc')).toBe('export A=1\n');
  expect((await w.json('audit', 'verify')).records).toBeGreaterThan(records.length);
});
