import { join } from 'node:path';
import axe from 'axe-core';
import { expect, test } from 'vitest';
import { ownerOf } from '../support/owner.ts';
import { folderWith } from '../support/workspace.js';
import { world } from '../support/world.ts';

test('the popup shows a write as a diff with hidden characters made visible, and undoes it', async () => {
  const w = world();
  const owner = await ownerOf(w);
  const app = folderWith(join(w.folder, 'app'), { '.vscode/tasks.json': 'same\nold\n' });
  await w.cli('workspace', 'add', app.root, '--write');
  const site = await w.site({}, 'read');
  const agent = await w.agent();
  await agent.ok('browser_navigate', { url: site.origin });
  const popup = await owner.openPopup();

  const written = agent.ok('fs_write', { path: '.vscode/tasks.json', content: 'same\nnew\u202e\u001b[2K\n' });
  await popup.sees(' same\n-old\n+new\\u{202e}\\u{1b}[2K');
  await popup.click('Allow once');
  await written;
  expect(app.text('.vscode/tasks.json')).toContain('new');

  await popup.click('Preview undo');
  await popup.sees('+old');
  await popup.evaluate(`${axe.source}; 0`);
  expect(await popup.evaluate('axe.run().then(({ violations }) => violations.map(({ id }) => id))')).toEqual([]);
  await popup.click('Undo');
  await expect.poll(() => app.text('.vscode/tasks.json')).toBe('same\nold\n');
});
