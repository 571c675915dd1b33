import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ownerOf } from '../support/owner.ts';
import { world } from '../support/world.ts';

test("after an upgrade the profile runs the new worker, and not Chromium's copy of the old one", async () => {
  const w = world();
  const owner = await ownerOf(w);
  const site = await w.site({}, 'read');
  const [root, old] = [join(import.meta.dirname, '../..'), join(w.folder, 'old')];
  for (const name of ['bin', 'dist', 'package.json']) cpSync(join(root, name), join(old, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(old, 'node_modules'));
  const at = (name) => join(old, 'dist/extension', name);
  const manifest = JSON.parse(readFileSync(at('manifest.json'), 'utf8'));
  writeFileSync(at('background.js'), `self.isOld = true;${readFileSync(at(manifest.background.service_worker))}`);
  manifest.background.service_worker = 'background.js';
  writeFileSync(at('manifest.json'), JSON.stringify(manifest));

  for (const [installed, isOld] of [
    [old, true],
    [root, false],
  ]) {
    const cli = (...args) =>
      execa(process.execPath, [join(installed, 'bin/chaperone.js'), ...args], { env: w.env, extendEnv: false });
    const host = cli('start', '--headless');
    await expect.poll(async () => (await w.json('status')).pid).toBeDefined();
    await cli('call', 'browser_navigate', JSON.stringify({ url: site.origin }));
    expect(await (await owner.worker()).evaluate(`'isOld' in self`)).toBe(isOld);
    await w.cli('stop');
    await host;
  }
});
