import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { expect, test } from 'vitest';
import { desktopOf } from '../support/desktop.ts';
import { ownerOf, panelUrl } from '../support/owner.ts';
import { folderWith } from '../support/workspace.js';
import { world } from '../support/world.ts';

test('the panel undoes an earlier change after a restart, keeps text as text, and is clean under axe', async () => {
  const w = world();
  const desk = await desktopOf(w);
  const owner = await ownerOf(w);
  const app = folderWith(join(w.folder, 'app'), { 'a.txt': 'one\n', 'c.txt': 'c', 'd.txt': 'd' });
  await w.cli('workspace', 'add', app.root, '--write', '--terminal');
  await w.cli('config', 'set', 'approvals.waitSeconds', '0');
  await w.cli('rule', 'deny', 'git', 'push');
  const [site, other] = [await w.site({ '/': '<title>&lt;img src=x></title>' }, 'work'), await w.site()];
  const earlier = await w.agent();
  await earlier.ok('fs_write', { path: 'a.txt', content: '<img src=x>\u202e\n' });
  await earlier.ok('fs_write', { path: 'b.txt', content: 'two\n' });
  for (let count = 0; count < 30; count++) await earlier.call('fs_read', { path: `/refused-${count}.txt` });
  await earlier.ok('terminal_exec', { command: 'echo new | tee c.txt d.txt e.txt' });
  await earlier.client.close();
  await w.cli('stop');
  appendFileSync(join(w.home, 'audit/audit.jsonl'), 'no record\n');

  const agent = await w.agent();
  await agent.ok('browser_navigate', { url: site.origin });
  await agent.call('browser_navigate', { url: other.origin });
  await desk.activate(await desk.find(' - Chromium', true));
  const panel = await owner.openPanel();
  await panel.evaluate(`${axe.source}; 0`);
  const isClean = async () => {
    expect(await panel.evaluate(`document.querySelector('img')`)).toBeNull();
    for (const value of ['light', 'dark']) {
      await panel.cdp.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value }] });
      const found = 'axe.run().then(({ violations }) => violations.map(({ id, nodes }) => id + nodes[0].html))';
      expect(await panel.evaluate(found)).toEqual([]);
    }
  };
  for (const [view, shows] of [
    ['Now', '<img src=x>'],
    ['Requests', 'Allow once'],
    ['Access', 'Deny "git push"'],
    ['History', 'not answered yet'],
    ['History', '1 line before this time cannot be read'],
  ]) {
    await panel.click(view);
    await panel.sees(shows);
    await isClean();
  }

  await panel.click('Access');
  await panel.evaluate(`document.querySelector('[aria-label="Level of ${site.origin}"]').focus()`);
  await panel.cdp.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'End', windowsVirtualKeyCode: 35 });
  await panel.sees('It is still at work');
  await isClean();
  expect(await w.cli('site', 'list')).toMatch(/^work /);
  await panel.click('Raise to act');
  await expect.poll(() => w.cli('site', 'list')).toMatch(/^act /);

  await panel.click('History');
  expect(await panel.sees('refused-29.txt')).not.toContain('refused-0.txt');
  await panel.click('Show earlier ones');
  await panel.sees('refused-0.txt');
  await panel.click('changed a.txt');
  await panel.sees('-one\n+<img src=x>\\u{202e}');
  const undo = async (path, answer) => {
    await panel.evaluate(`document.querySelector('[aria-label="Undo ${path}"]').click()`);
    await panel.sees('Undo would');
    await isClean();
    await expect.poll(() => panel.evaluate(`document.querySelector('.files ${answer}').ariaDisabled`)).toBe('false');
    await panel.evaluate(`document.querySelector('.files ${answer}').click()`);
    await expect.poll(panel.text).toMatch(new RegExp(`${path}\\s+undone`));
    await expect.poll(() => panel.evaluate(`document.activeElement.closest('.row')?.innerText`)).toContain(path);
  };
  const texts = () => ['a.txt', 'b.txt', 'c.txt', 'd.txt'].map(app.text);
  await undo('a.txt', '.primary');
  await undo('c.txt', '.primary');
  expect(texts()).toEqual(['one\n', 'two\n', 'c', 'new\n']);
  app.put('d.txt', 'mine');
  await undo('d.txt', '.danger');
  expect(texts()).toEqual(['one\n', 'two\n', 'c', 'd']);

  await (await owner.browser()).send('Target.createTarget', { url: panelUrl });
  const inTab = await owner.attach(({ url, id }) => url === panelUrl && id !== panel.id);
  await expect.poll(() => inTab.evaluate('document.body?.innerText')).toContain('Not connected');
});
