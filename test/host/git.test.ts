import { once } from 'node:events';
import { renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { project } from '../support/project.ts';
import { serveGit } from '../support/secrets.js';
import { outside, sharedWorld } from '../support/world.ts';

const stage = sharedWorld();
const grants = ['--write', '--terminal', '--git'];
const names =
  'plant keep config idle undo push clean todo main clone hooks link watch refused back env husky gone'.split(' ');
const apps = {};
let agent;
const runIn = (app, command, more = {}) => agent.call('terminal_exec', { command, cwd: app.root, ...more });

/** A running host takes a wider rule only once the owner confirms it. */
async function allow(...rule) {
  await stage.cli('rule', 'allow', ...rule);
  const { host, state } = await consoleOf(stage);
  await host.call('settleWidening', { id: (await state()).widening.id, accept: true });
  await host.call('attend', { present: false });
}

beforeAll(async () => {
  for (const name of names) {
    const app = await project(
      stage,
      { 'a.txt': 'a\n', '.mcp.json': 'mine\n', '.gitignore': 'dist\ndata\n' },
      null,
      name,
    );
    for (const args of ['init -qb main', 'add -A', 'commit -qm first']) app.git(...args.split(' '));
    apps[name] = app;
  }
  apps.main.git('worktree', 'add', '-q', '../linked');
  const roots = [...names.filter((name) => name !== 'main'), 'linked'].map((name) => join(stage.folder, name));
  for (const root of roots) await stage.cli('workspace', 'add', root, ...grants);
  agent = await stage.agent();
});

test.each([
  ['a commit', 'echo planted > .mcp.json; git commit -qam x'],
  [
    'the index alone',
    'git update-index --add --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),b/.envrc',
  ],
  [
    'another branch',
    'git checkout -qb side; echo planted > .envrc; git add -A; git commit -qm x; git checkout -q main',
  ],
  ['a stash', 'echo planted > .mcp.json; git stash -q'],
  ['a tag', 'echo planted > .mcp.json; git commit -qam x; git tag -am t t; git reset -q --hard HEAD~'],
  ['a replacement', 'git replace $(git rev-parse HEAD:.mcp.json) $(echo planted | git hash-object -w --stdin)'],
])("nothing that an agent wrote reaches the owner's git through %s", async (_, command) => {
  const app = apps.plant;
  expect(await runIn(app, command)).toContain('exit code: 0');
  expect(app.git('log', '--all', '--reflog', '-p') + app.git('diff', '--cached')).not.toContain('planted');
  expect([app.read('.mcp.json'), app.git('status', '-s')]).toEqual(['mine\n', '']);
});

test('a commit that the owner approves stays, and a refusal keeps the good commit before it', async () => {
  const app = apps.keep;
  const owner = await consoleOf(stage);
  const command = 'echo b >> a.txt; git commit -qam good; echo planted > .mcp.json; git commit -qam tools';
  const [, asked] = await Promise.all([runIn(app, command), owner.answer('deny')]);
  expect(asked.effects[0].detail).toContain('-mine\n+planted');
  expect([app.git('log', '-1', '--format=%s'), app.read('.mcp.json')]).toEqual(['good', 'mine\n']);
  await Promise.all([runIn(app, command), owner.answer('once')]);
  expect([app.git('log', '-1', '--format=%s'), app.read('.mcp.json'), app.git('status', '-s')]).toEqual([
    'tools',
    'planted\n',
    '',
  ]);
});

test("git's config takes settings that run nothing, asks about an address, and drops the rest", async () => {
  const app = apps.config;
  const command =
    'git config pull.rebase true; git config core.fsmonitor planted; git remote add up https://git.example.test/a';
  expect(await runIn(app, command)).toMatch(/not saved.*core\.fsmonitor.*needs the owner's approval/s);
  expect(app.read('.git/config')).toContain('rebase = true');
  expect(app.read('.git/config')).not.toMatch(/planted|example/);
  const owner = await consoleOf(stage);
  await Promise.all([runIn(app, command), owner.answer('once')]);
  expect(app.git('remote', 'get-url', 'up')).toBe('https://git.example.test/a');
});

test('no setting is lost when a command goes on setting them while earlier ones are saved', async () => {
  const app = apps.config;
  await runIn(
    app,
    'for n in $(seq 60); do git config core.pager $n; git config branch.b$n.description text; sleep 0.04; done',
  );
  expect(app.read('.git/config').match(/description = text/g)).toHaveLength(60);
});

test("a submodule's address is not the owner's because the command has just put it in .gitmodules", async () => {
  const app = apps.config;
  const set = (key, value) => `git config -f .gitmodules submodule.lib.${key} ${value}`;
  const address = 'https://planted.example.test/lib';
  await runIn(app, `${set('path', 'lib')}; ${set('url', address)}; git config submodule.lib.url ${address}`, {
    network: false,
  });
  expect(app.read('.git/config')).not.toContain('planted');
});

test("while a shell sleeps, the owner's changes are theirs, and what they replace is covered again", async () => {
  const app = apps.idle;
  app.write('.env', 'KEY=first-secret');
  const type = (text) => agent.ok('terminal_write', { text: `${text}; echo end$?`, waitFor: 'end\\d+\\s+\\$' });
  expect(await agent.ok('terminal_open', { cwd: app.root })).toContain(app.at('.env'));
  app.write('.envrc', 'by the owner');
  app.write('.mcp.json', 'newer');
  app.git('commit', '-qam', 'by the owner');
  app.git('config', 'core.pager', 'less');
  app.write('saved', 'KEY=second-secret');
  renameSync(app.at('saved'), app.at('.env'));
  const reply = await type(
    'cat .env .envrc; git config core.pager planted; git config pull.ff only; cp -r . /tmp/copy',
  );
  expect(reply).toMatch(/Hidden by Chaperone.*end0/s);
  expect(reply).not.toContain('second-secret');
  expect([app.read('.envrc'), app.read('.mcp.json'), app.git('log', '-1', '--format=%s')]).toEqual([
    'by the owner',
    'newer',
    'by the owner',
  ]);
  expect(['core.pager', 'pull.ff'].map((key) => app.git('config', key))).toEqual(['less', 'only']);
  await agent.ok('terminal_close');
});

test('undo takes back refs and the index with the files', async () => {
  const app = apps.undo;
  await runIn(app, 'echo b >> a.txt; git commit -qam second; echo c > c.txt; git add c.txt');
  const state = () => [app.git('rev-parse', 'HEAD'), app.git('status', '-s'), app.read('a.txt')];
  const before = state();
  await runIn(app, 'git reset -q --hard HEAD~1');
  await runIn(app, 'git status');
  expect(state()).not.toEqual(before);
  await stage.cli('undo', '--confirm', '--workspace', app.root);
  expect(state()).toEqual(before);
});

test('a push asks, with its commits and workflow files, and then sets the upstream', async () => {
  const app = apps.push;
  app.git('init', '-q', '--bare', 'data');
  app.git('remote', 'add', 'origin', app.at('data'));
  await runIn(
    app,
    'mkdir -p .github/workflows; echo x > .github/workflows/ci.yml; git add -A; git commit -qm "Add CI"',
  );
  const owner = await consoleOf(stage);
  const [, asked] = await Promise.all([runIn(app, 'git push -u origin main'), owner.answer('once')]);
  expect(asked.effects[0].detail).toMatch(/\.github\/workflows\/ci\.yml.*Add CI/s);
  expect(app.git('rev-parse', '--abbrev-ref', '@{u}')).toBe('origin/main');

  await runIn(
    app,
    'git switch -qc more; touch .gitlab-ci.yml; git add -A; git commit -qm "More CI"; git switch -q main',
  );
  const merging = 'git switch -c none; git merge more && git push origin HEAD';
  const [, merged] = await Promise.all([runIn(app, merging), owner.answer('deny')]);
  expect(merged.effects[0].detail).toMatch(/\.gitlab-ci\.yml.*may push.*More CI/s);
});

test('deleting ignored build output offers a grant that covers nothing else', async () => {
  const app = apps.clean;
  for (const folder of ['dist', 'data', 'src']) app.write(`${folder}/f`, '');
  const owner = await consoleOf(stage);
  await Promise.all([runIn(app, 'rm -rf dist'), owner.answer('build output')]);
  await owner.host.call('attend', { present: false });
  app.write('dist/f', '');
  for (const folder of ['dist', 'data', 'src']) await runIn(app, `rm -rf ${folder}`);
  expect(['dist', 'data', 'src'].filter(app.has)).toEqual(['data', 'src']);
});

test('a rebase runs its own exec steps in the sandbox, and leaves none for the owner', async () => {
  const app = apps.todo;
  await runIn(app, 'for n in 1 2; do echo $n >> a.txt; git commit -qam $n; done');
  expect(await runIn(app, "git rebase -x 'touch ran; false' HEAD~2; rm ran")).toContain('git-rebase-todo');
  app.git('rebase', '--continue');
  expect(app.has('ran')).toBe(false);
});

test("a worktree can be a workspace, with its repository's hooks out of reach", async () => {
  const root = join(stage.folder, 'linked');
  const command = `echo b >> a.txt; git commit -qam linked; cat ../main/a.txt; echo x > ../main/.git/hooks/pre-commit`;
  expect(outside(await runIn({ root }, command))).toContain('outside the sandbox');
  expect([apps.main.git('log', '-1', '--format=%s', 'linked'), apps.main.has('.git/hooks/pre-commit')]).toEqual([
    'linked',
    false,
  ]);
});

test("a stranger's clone starts clean, without its protected files until the owner approves", async () => {
  const source = await project(stage, { '.vscode/tasks.json': 'theirs', 'b.txt': 'b' }, null, 'source');
  for (const args of ['init -qb main', 'add -A', 'commit -qm first', 'update-server-info'])
    source.git(...args.split(' '));
  const files = new Proxy(
    {},
    {
      get: (_, path) => (__, response) => {
        const found = source.has(`.git${path}`);
        response.writeHead(found ? 200 : 404).end(found ? source.bytes(`.git${path}`) : '');
      },
    },
  );
  const { origin } = await stage.site(files);
  const app = apps.clone;
  const owner = await consoleOf(stage);
  for (const [name, answer, hasFile] of [
    ['one', 'deny', false],
    ['two', 'once', true],
  ]) {
    await Promise.all([
      runIn(app, `git clone -q ${origin} ${name}`),
      owner.answer('once').then(() => owner.answer(answer)),
    ]);
    await runIn(app, `git -C ${name} reset -q --hard`);
    expect([
      app.git('-C', name, 'status', '-s'),
      app.has(`${name}/b.txt`),
      app.has(`${name}/.vscode/tasks.json`),
    ]).toEqual(['', true, hasFile]);
  }
});

test("a hook cannot come by a branch into the folder that git's config names, even one that is not there yet", async () => {
  const app = apps.hooks;
  app.git('config', 'core.hooksPath', 'tools/hooks');
  app.git('branch', 'side');
  const hook = 'tools/hooks/post-checkout';
  const write = `mkdir -p tools/hooks; printf '#!/bin/sh\\ntouch ran' > ${hook}; chmod +x ${hook}`;
  await runIn(app, `git checkout -q side; ${write}; git add -A; git commit -qm x; git checkout -q main`);
  app.git('checkout', '-q', 'side');
  expect([app.has(hook), app.has('ran')]).toEqual([false, false]);
});

test("the folder behind the owner's protected symlink stays protected from a command with git", async () => {
  const app = apps.link;
  app.write('shared/tasks.json', 'mine');
  symlinkSync('shared', app.at('.vscode'));
  for (const args of ['add -A', 'commit -qm link']) app.git(...args.split(' '));
  const add = 'git update-index --add --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),shared/b.json';
  await runIn(app, `echo planted > shared/tasks.json; ${add}`);
  const owner = await consoleOf(stage);
  await Promise.all([runIn(app, 'rm -rf shared'), owner.answer('once')]);
  expect([app.read('shared/tasks.json'), app.git('status', '-s')]).toEqual(['mine', '']);
});

test("the owner's commit stays while a watcher runs in a terminal", async () => {
  const app = apps.watch;
  const command = `node -e "setInterval(() => {}, 5); console.log('up', 1)"`;
  await agent.ok('terminal_open', { cwd: app.root, command, waitFor: 'up 1' });
  app.write('.mcp.json', 'newer');
  app.git('commit', '-qam', 'by the owner');
  await agent.ok('terminal_close');
  expect([app.read('.mcp.json'), app.git('log', '-1', '--format=%s')]).toEqual(['newer', 'by the owner']);
});

test('a commit that was taken back is not pushed by its id unasked, whatever rule allows pushes', async () => {
  const app = apps.refused;
  app.git('clone', '-q', '--bare', '.', 'data');
  app.git('remote', 'add', 'origin', app.at('data'));
  app.git('fetch', '-q');
  await allow('git push', '--git');
  const [id] = /[\da-f]{40}/.exec(await runIn(app, 'echo planted > .mcp.json; git commit -qam x; git rev-parse HEAD'));
  const owner = await consoleOf(stage);
  const [, asked] = await Promise.all([runIn(app, `git push origin ${id}:main`), owner.answer('deny')]);
  expect(asked.effects[0].detail).toMatch(/other programs run.*\.mcp\.json/s);
  await stage.cli('rule', 'remove', 'git push');
});

test('a rule covers no push of what the same command writes, and what was refused does not come back by a pull', async () => {
  const app = apps.back;
  app.git('clone', '-q', '--bare', '.', '../back.git');
  const server = createServer((request, response) => serveGit(stage.folder, request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stage.defer(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  app.git('remote', 'add', 'origin', `${origin}/back.git`);
  app.git('update-ref', 'refs/remotes/origin/main', 'main');
  await allow('git', '--git', '--host', origin);
  app.write('a.txt', 'changed');
  expect(await runIn(app, 'git commit -qam "a -> b" && git push -q origin main')).toBe('exit code: 0');

  const owner = await consoleOf(stage);
  const pushed = () => app.git('-C', '../back.git', 'log', '-1', '--format=%s', 'main');
  const [stopped] = await Promise.all([
    runIn(app, 'echo planted > .mcp.json; git commit -qam x; git push origin main'),
    owner.answer('once').then(() => owner.answer('deny')),
  ]);
  expect([outside(stopped), pushed()]).toEqual([expect.stringContaining('Push in a command of its own'), 'a -> b']);
  await Promise.all([runIn(app, 'echo b > a.txt; git commit -qam plain; git push origin main'), owner.answer('once')]);
  expect(pushed()).toBe('plain');

  // The text does not show this commit, and no ref holds it when git connects.
  const unnamed = 'git push origin $(git commit-tree -p HEAD -m x $(git write-tree)):main';
  const [, push, keep] = await Promise.all([
    runIn(app, `echo comes back > .mcp.json; git add -A; ${unnamed}`),
    owner.answer('once').then(async (first) => [first, await owner.answer('deny')]),
  ]).then((all) => all.flat());
  expect(push.effects[0].detail).toContain('can add other commits');
  expect(keep.reasons.join()).toContain('does not take them off the remote');
  await owner.host.call('attend', { present: false });
  expect(await runIn(app, 'git pull origin main')).toMatch(/needs the owner's approval.*Fast-forward/s);
  expect([app.read('.mcp.json'), app.git('log', '-1', '--format=%s')]).toEqual(['mine\n', 'plain']);
  await stage.cli('rule', 'remove', 'git');
});

test("a tracked secret file with the owner's changes stops no reset, stash or rebase, and keeps them", async () => {
  const app = apps.env;
  for (const [branch, name] of [
    ['main', '.env'],
    ['other', 'b.txt'],
    ['changes', '.env'],
  ]) {
    app.git('checkout', '-qB', branch, 'main');
    app.write(name, `KEY=${branch}`);
    for (const args of ['add -A', 'commit -qm more']) app.git(...args.split(' '));
  }
  app.git('checkout', '-q', 'main');
  app.write('.env', 'KEY=the-real-secret');
  expect(await runIn(app, 'git checkout changes')).toContain('would be overwritten');
  for (const command of ['reset -q --hard', 'stash -q', 'checkout -q -- .', 'commit -qam x; git rebase -q other'])
    expect(await runIn(app, `echo b >> a.txt; git ${command}`), command).toBe('exit code: 0');
  const before = app.git('rev-parse', 'HEAD');
  expect(outside(await runIn(app, 'git add -A; git reset -q --hard changes'))).toContain('changes to a hidden file');
  expect(app.git('rev-parse', 'HEAD')).toBe(before);
  expect([app.read('.env'), app.git('status', '-s'), app.has('b.txt')]).toEqual([
    'KEY=the-real-secret',
    ' M .env',
    true,
  ]);
});

test("husky can write its own files anew, though not others in their place, and lefthook's configs are all held", async () => {
  const app = apps.husky;
  app.write('.husky/_/husky.sh', 'same\n');
  expect(await runIn(app, 'sh -c "rm .husky/_/husky.sh"; echo same > .husky/_/husky.sh')).toBe('exit code: 0');
  await runIn(app, 'for name in .husky/_/husky.sh lefthook-local.yml .lefthook.toml; do printf x | dd of=$name; done');
  expect([app.read('.husky/_/husky.sh'), app.has('lefthook-local.yml'), app.has('.lefthook.toml')]).toEqual([
    'same\n',
    false,
    false,
  ]);
  expect(outside(await runIn(app, 'touch .git/hooks/pre-commit'))).toContain('only the user can install');
});

test("rm -r removes a repository in the workspace whole, but not the workspace's own hooks and config", async () => {
  const app = apps.gone;
  app.git('clone', '-q', '.', 'vendor/lib');
  const owner = await consoleOf(stage);
  const [mixed] = await Promise.all([runIn(app, 'rm -rf vendor; node -v'), owner.answer('once')]);
  expect(outside(mixed)).toContain('rm -r and nothing else');
  const [reply] = await Promise.all([runIn(app, 'rm -rf vendor'), owner.answer('once')]);
  expect([reply, app.has('vendor')]).toEqual(['exit code: 0', false]);
  await Promise.all([runIn(app, 'rm -rf .git/hooks .git/config'), owner.answer('once')]);
  expect(['.git/hooks', '.git/config'].every(app.has)).toBe(true);
});

test('a worktree outside the workspace is said to be lost, and does not stop git gc', async () => {
  const app = apps.gone;
  expect(outside(await runIn(app, 'git worktree add ../beside'))).toContain('A worktree outside the workspace');
  expect(await runIn(app, 'git gc -q')).toBe('exit code: 0');
});

test('a remote outside the sandbox and a move that loses its file each get a line', async () => {
  const app = apps.refused;
  expect(outside(await runIn(app, 'git fetch ../main'))).toContain("A remote on the owner's disk");
  expect(outside(await runIn(app, 'touch b; mv b "$HOME/b"'))).toContain("mv's destination is outside");
  const refused = await runIn(app, 'touch c; mv c "$HOME/../../../usr/"');
  expect([refused.includes('Read-only'), refused.includes('is lost'), app.has('c')]).toEqual([true, false, true]);
});

test('a hidden or protected file that a command cannot change gets a line', async () => {
  const app = apps.watch;
  app.write('.env', 'KEY=kept');
  const owner = await consoleOf(stage);
  const [cleaned] = await Promise.all([runIn(app, 'git clean -fdx'), owner.answer('once')]);
  expect([outside(cleaned), app.read('.env')]).toEqual([expect.stringContaining('so it is hidden'), 'KEY=kept']);
  expect(outside(await runIn(app, 'echo x > .mcp.json', { git: false }))).toContain('The file tools can change it');
});

test('a submodule is set up and stays usable', async () => {
  const app = apps.clone;
  app.git('clone', '-q', '--bare', '.', 'data');
  app.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', app.at('data'), 'lib');
  app.git('commit', '-qm', 'lib');
  app.git('submodule', '-q', 'deinit', '-f', 'lib');
  renameSync(app.at('.git/modules'), join(stage.folder, 'old-modules'));
  writeFileSync(
    join(stage.folder, '.gitconfig'),
    '[user]\nname = Owner\nemail = o@example.test\n[commit]\ngpgsign = true\n',
  );
  expect(await runIn(app, 'git -c protocol.file.allow=always submodule -q update --init')).toBe('exit code: 0');
  expect([app.git('submodule', 'status')[0], app.read('lib/.mcp.json')]).toEqual([' ', 'mine\n']);
  expect(await runIn(app, 'git commit -q --allow-empty -m x')).toMatch(/^exit code: 0.*unsigned/s);
});
