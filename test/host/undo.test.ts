import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { folderWith } from '../support/workspace.js';
import { world } from '../support/world.ts';

async function scene(files, settings = {}) {
  const w = world();
  const app = folderWith(join(w.folder, 'app'), files);
  await w.cli('workspace', 'add', app.root, '--write', '--terminal');
  for (const [key, value] of Object.entries(settings)) await w.cli('config', 'set', key, value);
  const agent = await w.agent();
  const exec = (command) => agent.ok('terminal_exec', { command });
  return { w, app, agent, exec, undo: (...flags) => w.run('undo', '--confirm', ...flags) };
}

test('undo previews, then takes back the file tools one at a time, with or without a host', async () => {
  const { w, app, agent, undo } = await scene(
    { 'a.txt': 'one\n', '.gitignore': 'dist', 'dist/deep/b': 'built' },
    { policyProfile: 'trusted' },
  );
  app.put('dist/run', 'x', { mode: 0o750 });
  symlinkSync('run', app.at('dist/link'));
  const states = [];
  for (const call of [
    ['fs_write', { path: 'new/deep/c', content: 'c' }],
    ['fs_delete', { path: 'dist', recursive: true }],
    ['fs_move', { from: 'a.txt', to: 'moved/a.txt' }],
    ['fs_edit', { path: 'moved/a.txt', oldText: 'one', newText: 'two' }],
  ]) {
    states.push(app.state());
    await agent.ok(...call);
  }
  expect(await w.cli('undo')).toMatch(/fs_edit moved\/a.txt[\s\S]*-two\s+\+one/);
  expect(app.text('moved/a.txt')).toBe('two\n');
  expect(await w.json('undo', '--list')).toHaveLength(4);

  for (const [index, state] of states.reverse().entries()) {
    if (index === 2) await agent.client.close().then(() => w.cli('stop'));
    expect((await undo()).exitCode).toBe(0);
    expect(app.state()).toEqual(state);
  }
  expect(await w.cli('undo')).toContain('nothing to undo');
  expect((await w.audit()).filter(({ tool }) => tool === 'owner.undo')).toHaveLength(4);
  await w.cli('audit', 'verify');
});

test("undo takes back a command, and leaves the owner's own work and git state alone", async () => {
  const { app, exec, undo } = await scene({ 'src/a': 'a', 'src/b': 'b', mine: '1' });
  execFileSync('git', ['init', '-q', app.root]);
  await exec('true');
  app.put('mine', '2');
  const before = app.state();
  await exec('rm src/a; chmod 700 src/b src; echo x >> src/b; mkdir -p x/y; echo z > x/y/z; ln -s x l; exit 0');
  app.put('x/also mine', '3');
  await exec('ls');
  expect((await undo()).exitCode).toBe(0);
  expect(app.state()).toEqual({ ...before, x: { '.': expect.any(String), 'also mine': expect.any(String) } });
});

test('one file of a change is undone alone, never over a later edit, and the rest stays on record', async () => {
  const { w, app, agent, exec, undo } = await scene(
    { a: 'a\n', b: 'b\n', 'old/c': 'c\n', 'old/d': 'd\n' },
    { policyProfile: 'trusted' },
  );
  const before = app.state();
  await exec(
    'echo 2 >> a; echo 2 >> b; rm -r old; mkdir -p new/deep; echo e > new/deep/e; echo f > new/f; ln -s a link',
  );
  await agent.ok('fs_write', { path: 'later', content: 'later' });
  app.put('b', 'mine\n');
  const undoFile = (name, ...flags) => undo('--file', app.at(name), ...flags);

  expect(await undoFile('b')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('This file was changed later'),
  });
  expect((await undoFile('link')).exitCode).toBe(0);
  expect([app.text('a'), app.text('b'), existsSync(app.at('link'))]).toEqual(['a\n2\n', 'mine\n', false]);
  await Promise.all(['a', 'old/c', 'new/deep/e'].map((name) => undoFile(name)));
  expect([app.text('a'), readdirSync(app.at('old')), readdirSync(app.at('new'))]).toEqual(['a\n', ['c'], ['f']]);
  expect((await undoFile('a')).stdout).toContain('nothing to undo for');
  const report = await w.cli('report');
  expect(report).toMatch(/changed a \(undone\)\n +changed b\n/);
  expect(report).toContain(`Undid a change to ${app.at('a')}`);

  await agent.client.close().then(() => w.cli('stop'));
  expect((await undoFile('b', '--force')).exitCode).toBe(0);
  // What was taken back is the owner's again, and no obstacle to the rest.
  app.put('a', 'mine\n');
  for (const _ of ['later', 'the rest']) expect((await undo()).exitCode).toBe(0);
  expect(app.text('a')).toBe('mine\n');
  app.put('a', 'a\n');
  expect(app.state()).toEqual(before);
  expect(await w.cli('undo')).toContain('nothing to undo');
});

test("the undo of one file spares all that is left of another, and keeps git's refs with its index", async () => {
  const { w, app, exec, undo } = await scene({ a: 'a', big: Buffer.alloc(21e6) }, { policyProfile: 'trusted' });
  await exec('gzip big');
  expect((await undo('--file', app.at('big.gz'))).stderr).toContain('all that is left');
  expect(existsSync(app.at('big.gz'))).toBe(true);

  const git = (...args) =>
    String(execFileSync('git', ['-C', app.root, '-c', 'user.name=a', '-c', 'user.email=a@b', ...args]));
  git('init', '-q');
  git('commit', '-q', '--allow-empty', '-m', 'first');
  await exec('echo 2 >> a; git add a; git -c user.name=a -c user.email=a@b commit -qm second');
  await w.cli('undo', '--confirm', '--file', app.at('.git/index'));
  expect([git('log', '--format=%s'), git('ls-files'), app.text('a')]).toEqual(['first\n', '', 'a2\n']);
});

test('files under a folder called app.git are undone one by one, and so is a change of permissions', async () => {
  const w = world();
  const app = folderWith(join(w.folder, 'app.git/main'), { a: 'a', b: 'b', run: '' });
  await w.cli('workspace', 'add', app.root, '--write', '--terminal');
  const agent = await w.agent();
  const before = app.state();
  await agent.ok('terminal_exec', { command: 'echo 2 | tee -a a b; chmod 755 run' });
  await w.cli('undo', '--confirm', '--file', app.at('a'));
  expect([app.text('a'), app.text('b')]).toEqual(['a', 'b2\n']);
  await w.cli('undo', '--confirm');
  expect(app.state()).toEqual(before);
});

test('undo beside a terminal restores what other programs run, but never what was planted', async () => {
  const { w, app, agent, undo } = await scene({ '.vscode/tasks.json': 'mine' }, { policyProfile: 'trusted' });
  await agent.ok('fs_delete', { path: '.vscode', recursive: true });
  await agent.ok('terminal_open');
  expect((await undo()).exitCode).toBe(0);
  await agent.ok('terminal_read');
  expect(app.text('.vscode/tasks.json')).toBe('mine');

  await agent.ok('terminal_write', { text: 'while :; do echo planted > .mcp.json; done', timeoutSeconds: 0 });
  while ((await w.json('quarantine', 'list')).length === 0) await agent.ok('terminal_read', { timeoutSeconds: 0 });
  await w.cli('undo');
  await agent.ok('terminal_close');
  expect(await w.cli('undo')).toContain('nothing to undo');
});

test('undo refuses to overwrite a later edit, until it is forced or told to skip', async () => {
  const { app, agent, exec, undo } = await scene({ a: 'a1', b: 'b1', c: 'c1' });
  await agent.ok('fs_write', { path: 'c', content: 'c2' });
  await exec('echo a2 > a; echo b2 > b');
  for (const name of ['a', 'c']) app.put(name, 'mine');
  const before = app.state();
  expect(await undo()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('(changed since) a') });
  expect(app.state()).toEqual(before);
  await undo('--skip');
  expect((await undo()).exitCode).toBe(1);
  expect(app.state()).toEqual(before);
  await undo('--force');
  expect(['a', 'b', 'c'].map(app.text)).toEqual(['mine', 'b2\n', 'c1']);
});

test("an edit while a terminal stands open is not taken for the agent's", async () => {
  const { app, agent, undo } = await scene({ a: 'old' });
  await agent.ok('terminal_open');
  await agent.ok('fs_write', { path: 'a', content: 'new' });
  app.put('a', 'mine');
  expect(await undo()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('your own edit') });
  await undo('--skip');
  expect(await undo()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('changed later') });
  expect(app.text('a')).toBe('mine');
});

test('a new .gitignore hides nothing from undo, and ignored files are never taken for new ones', async () => {
  const { app, exec, undo } = await scene({ '.gitignore': 'data\ncache\n', 'data/db': 'rows', cache: 'warm', a: 'a' });
  await exec('echo "*" > .gitignore');
  await exec('rm a');
  await exec('rm .gitignore; mv cache shown');
  for (let left = 3; left > 0; left--) expect((await undo()).exitCode).toBe(0);
  expect(['.gitignore', 'data/db', 'shown', 'a'].map(app.text)).toEqual(['data\ncache\n', 'rows', 'warm', 'a']);
});

test('undo does not follow a symlink that has taken the place of a folder', async () => {
  const { w, app, agent, undo } = await scene({ 'src/a': 'a' });
  const elsewhere = folderWith(join(w.folder, 'elsewhere'));
  await agent.ok('fs_delete', { path: 'src/a' });
  rmSync(app.at('src'), { recursive: true });
  symlinkSync(elsewhere.root, app.at('src'));
  expect((await undo('--force')).exitCode).toBe(1);
  expect(readdirSync(elsewhere.root)).toEqual([]);
});

test('the store stays within its limit, and says what it has no copy of', async () => {
  const files = { big: randomBytes(600_000), small: 's', '.env': 'DB=hunter2' };
  const { w, app, agent, exec, undo } = await scene(files, { 'undo.maxMegabytes': '1' });
  const contents = Array.from({ length: 40 }, (_, index) => `${index} `.repeat(30_000));
  for (const content of contents) await agent.ok('fs_write', { path: 'churn', content });
  await exec('rm big small');
  const store = folderWith(join(w.home, 'checkpoints'));
  const sizes = readdirSync(store.root, { recursive: true }).map((name) => statSync(store.at(name)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(1e6);
  expect(JSON.stringify(store.state()).includes('hunter2')).toBe(false);

  expect((await undo()).stdout).toContain('cannot bring back big');
  await undo();
  expect([existsSync(app.at('big')), app.text('small'), app.text('churn')]).toEqual([false, 's', contents.at(-2)]);
});

test.each([
  ['cat big > packed; rm big', 'packed'],
  ['mv big a', 'a'],
  ['cat app.log > packed; rm app.log', 'packed'],
  ['mv app.log a', 'a'],
])('undo does not drop what may be the only copy of a file, after %s', async (command, last) => {
  const files = { big: 'only'.repeat(150_000), 'app.log': 'only', '.gitignore': '*.log', a: 'a' };
  const { app, exec, undo } = await scene(files, { 'undo.maxMegabytes': '1' });
  await exec(command);
  expect(await undo()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('all that is left') });
  expect(app.text(last).slice(0, 4)).toBe('only');
});

test('deleting a folder that is too large to bring back says so first', async () => {
  const files = { 'media/a': randomBytes(200_000), 'media/b': randomBytes(200_000), 'small/a': 'a' };
  const { agent } = await scene(files, { 'undo.maxMegabytes': '1' });
  const rehearse = (path) => agent.ok('fs_delete', { path, recursive: true, dryRun: true });
  expect(await rehearse('media')).toContain('too large for undo');
  expect(await rehearse('small')).not.toContain('too large');
});

test('whatever commands do, undoing them all gives back the workspace', async () => {
  const { w, app, exec } = await scene({ 'a/a': '1', 'a/b/a': '2', b: '3' }, { policyProfile: 'trusted' });
  await exec('true');
  const { host } = await consoleOf(w);
  const path = fc.constantFrom('a', 'b', 'c', 'a/a', 'a/b', 'a/b/a', 'b/a');
  const step = fc
    .tuple(
      fc.constantFrom('mv 1 2', 'cp -r 1 2', 'ln -s 1 2', 'mkdir -p 1', 'echo x >> 1', 'chmod 700 1', 'find 1 -delete'),
      path,
      path,
    )
    .map(([form, first, second]) => form.replace(' 1', ` ${first}`).replace(' 2', ` ${second}`));
  const before = app.state();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { maxLength: 3 }), async (commands) => {
      for (const steps of commands) await exec(`${steps.join('; ')}; true`);
      for (let last; (last = await host.call('previewUndo', {})); )
        await host.call('undo', { id: last.id, mode: 'safe' });
      expect(app.state()).toEqual(before);
    }),
    { seed: 6, numRuns: 25, endOnFailure: true },
  );
});
