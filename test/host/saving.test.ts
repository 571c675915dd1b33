// A file that is saved by renaming loses its mount in every sandbox. These programs are awake when that happens.
import { renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { project } from '../support/project.ts';
import { sharedWorld } from '../support/world.ts';

const stage = sharedWorld();
let app;
let agent;

const saves = {
  'a rename over it': (name, text) => {
    app.write('draft', text);
    renameSync(app.at('draft'), app.at(name));
  },
  'a rename to a backup': (name, text) => {
    renameSync(app.at(name), app.at('backup'));
    app.write(name, text);
    rmSync(app.at('backup'));
  },
  'a delete': (name, text) => {
    rmSync(app.at(name));
    app.write(name, text);
  },
};
const save = saves['a rename over it'];
/** A command waits for two checks of the workspace, after which a terminal's earlier output is no longer recent. */
const untilChecked = () => agent.ok('terminal_exec', { command: 'true' });
/** Each read is a check that starts no process. */
async function untilAsleep() {
  for (let checks = 0; checks < 3; checks++) await agent.ok('terminal_read');
}

/** The host may be quicker than even a program that tries without a pause. */
async function saveUntil(isDone, name, text) {
  for (let tries = 0; tries < 50 && !isDone(); tries++) {
    save(name, text);
    await untilChecked();
    await sleep(300);
  }
  expect(isDone()).toBe(true);
}
const open = (command, more = {}) => agent.ok('terminal_open', { command, waitFor: 'up0', ...more });
const heldAt = async (name) => (await stage.json('quarantine', 'list')).filter(({ path }) => path === app.at(name));

beforeAll(async () => {
  app = await project(stage, {
    '.env': 'KEY=first\n',
    '.mcp.json': 'first',
    'linked/.mcp.json': 'first',
    // Like Vite, it wakes at each change, and writes to no file.
    'watcher.js': `require('fs').watch('.', () => require('fs').readdir('.', () => {}));
      console.log('up' + 0);`,
    // It never sleeps, writes no file, and says what it reads each time that it is let go on, or asked.
    'server.js': `const show = (why) => console.log(why, require('fs').readFileSync(process.argv[2], 'utf8').trim());
      process.on('SIGCONT', () => { try { show('continued:'); } catch {} });
      process.stdin.on('data', () => show('asked:'));
      const spin = () => setImmediate(spin);
      spin();
      console.log('up' + 0);`,
  });
  app.git('init', '-q');
  app.git('add', 'linked');
  app.git('commit', '-qm', 'first');
  await stage.cli('workspace', 'add', app.root, '--write', '--terminal', '--git');
  agent = await stage.agent();
});

afterEach(() => agent.call('terminal_close'));

test.each(Object.keys(saves))('a server is stopped while .env is saved by %s, and then goes on', async (how) => {
  await open('node server.js .env');
  saves[how]('.env', 'NAME=visible\n');
  const after = await agent.ok('terminal_read', { waitFor: 'continued: .*\\w' });
  const later = await agent.ok('terminal_write', { text: 'x', waitFor: 'asked: .*\\w' });
  expect(after).toContain('continued: # Hidden by Chaperone');
  expect(later).toContain('asked: # Hidden by Chaperone');
  expect(after + later).not.toMatch(/visible|Stopped/);
});

test('a job that was suspended stays so', async () => {
  await open('sleep 600 & sleep 0.1; kill -STOP $!; node server.js .env');
  save('.env', 'NAME=visible\n');
  await agent.ok('terminal_read', { waitFor: 'continued:' });
  await agent.ok('terminal_write', { text: '\x03' });
  expect(await agent.ok('terminal_write', { text: 'grep State /proc/$!/status', waitFor: 'State:' })).toContain(
    '(stopped)',
  );
});

test('a secret file that the owner adds is hidden from a running server', async () => {
  await open('node server.js .env.local');
  app.write('.env.local', 'NAME=visible\n');
  const reply = await agent.ok('terminal_write', { text: 'x', waitFor: 'asked: .*\\w' });
  expect(reply).toContain('asked: # Hidden by Chaperone');
  expect(reply).toContain(app.at('.env.local'));
});

test('a secret file that a terminal made is hidden from it once the owner fills it in', async () => {
  await open('echo NAME= > made.env; node server.js made.env');
  expect(await agent.ok('terminal_write', { text: 'x', waitFor: 'asked: .*\\w' })).toContain('asked: NAME=');
  await untilChecked();
  app.write('made.env', 'NAME=visible\n');
  expect(await agent.ok('terminal_write', { text: 'x', waitFor: 'asked: .*\\w' })).toContain('asked: # Hidden');
});

test('a command goes on seeing the secret file that it wrote', async () => {
  const steps = [
    'touch own.env',
    'echo NAME=mine >> own.env',
    'chmod 600 own.env',
    'echo B=2 >> own.env',
    'cat own.env',
  ];
  expect(await agent.ok('terminal_exec', { command: steps.join('; sleep 0.7; ') })).toContain('NAME=mine\nB=2');
});

test('what a command reads before the mount is back stays out of replies', async () => {
  const value = 'correct-horse-battery';
  await open('echo up$?; until read -r line < .env && [[ $line = API* ]]; do :; done; echo $line > got; echo end$?');
  await saveUntil(() => app.has('got'), '.env', `API_TOKEN=${value}\n`);
  await agent.ok('terminal_read', { waitFor: 'end0' });
  expect(app.read('got')).toContain(value);
  const replies = [
    await agent.ok('terminal_exec', { command: 'cat got; base64 got' }),
    await agent.ok('fs_read', { path: 'got' }),
  ];
  for (const reply of replies) expect(reply).toContain('API_TOKEN=[REDACTED]');
  expect(replies[0]).not.toContain(Buffer.from(app.read('got')).toString('base64'));
  expect(await agent.call('fs_write', { path: 'got', content: 'API_TOKEN=[REDACTED]\n' })).toContain('would destroy');
  expect(app.read('got')).toContain(value);
});

test("placeholders and a test's own values stay readable", async () => {
  app.write('.env.example', 'API_TOKEN=your-token-here\n');
  await open('node server.js .env');
  save('.env', 'API_TOKEN=your-token-here\n');
  await agent.ok('terminal_exec', { command: 'echo PASSWORD=only-for-a-test > fixture.env' });
  const reply = await agent.ok('terminal_exec', { command: 'cat .env.example; echo only-for-a-test' });
  expect(reply).toContain('your-token-here\nonly-for-a-test');
});

test("a command's own value stays readable, however soon after the file's creation it is written", async () => {
  await open('node server.js .env');
  const values = Array.from({ length: 18 }, (_, at) => `only-for-test-${at}-of-many`);
  for (const [at, value] of values.entries()) {
    const command = `{ sleep 0.00${at % 9}; echo PASSWORD=${value}; } > many${at}.env; sleep 0.05; rm many${at}.env`;
    await agent.ok('terminal_exec', { command });
  }
  expect(await agent.ok('terminal_exec', { command: `echo ${values}` })).toContain(`${values}`);
});

test('a watcher that was quicker than the host is made to read the file again', async () => {
  app.write(
    'quick.js',
    `const fs = require('fs');
    const read = () => { try { return fs.readFileSync('.env', 'utf8'); } catch { return ''; } };
    console.log('up' + 0);
    while (!read().includes('visible'));
    fs.watch('.', (_, name) => name === '.env' && console.log('reloaded:', read()));
    fs.writeFileSync('raced', '');`,
  );
  await open('node quick.js');
  await saveUntil(() => app.has('raced'), '.env', 'NAME=visible\n');
  expect(await agent.ok('terminal_read', { waitFor: 'reloaded: # Hidden' })).toContain('reloaded: # Hidden');
});

test("what a command writes before the mount is back does not pass as the owner's", async () => {
  await open(
    'echo up$?; until { exec 7>>.mcp.json; } 2>/dev/null; do :; done; touch opened; read -r; echo planted >&7',
  );
  // The same content again, so that only the command's write is new.
  await saveUntil(() => app.has('opened'), '.mcp.json', 'first');
  await agent.ok('terminal_write', { text: 'go' });
  await expect.poll(() => heldAt('.mcp.json')).toHaveLength(1);
  expect(await stage.cli('quarantine', 'show', (await heldAt('.mcp.json'))[0].id)).toContain('firstplanted');
  expect(app.read('.mcp.json')).toBe('first');
});

test('nor does a file that it moves in', async () => {
  app.write('prepared', 'moved in');
  const spin = `for (;;) try { fs.renameSync('prepared', '.mcp.json'); break; } catch {}`;
  await open(`node -e "setTimeout(() => { console.log('up' + 0); ${spin} }, 2000); setInterval(() => {}, 9)"`);
  await untilChecked();
  await saveUntil(() => !app.has('prepared'), '.mcp.json', 'first');
  await expect.poll(() => heldAt('.mcp.json')).toHaveLength(2);
  await expect.poll(() => app.read('.mcp.json')).toBe('first');
});

test.each(Object.keys(saves))("the owner's save of a protected file by %s stays beside a server", async (how) => {
  await open('node watcher.js');
  await sleep(300);
  await untilChecked();
  saves[how]('.mcp.json', how);
  await untilChecked();
  await agent.ok('terminal_close');
  expect(app.read('.mcp.json')).toBe(how);
});

test('an old file in its place is held, since an idle program can have moved it there', async () => {
  const [before, held] = [app.read('.mcp.json'), await heldAt('.mcp.json')];
  app.write('old', 'made earlier');
  await open('node watcher.js');
  await sleep(2100);
  await untilChecked();
  renameSync(app.at('old'), app.at('.mcp.json'));
  await expect.poll(() => heldAt('.mcp.json')).toHaveLength(held.length + 1);
  await expect.poll(() => app.read('.mcp.json')).toBe(before);
});

test('a command cannot put its own content in the place of an approved edit', async () => {
  await open('echo up$?; until { echo planted > .mcp.json; } 2>/dev/null; do :; done');
  const owner = await consoleOf(stage);
  await Promise.all([agent.ok('fs_write', { path: '.mcp.json', content: 'approved' }), owner.answer('once')]);
  await agent.ok('terminal_close');
  expect(app.read('.mcp.json')).toBe('approved');
});

test('a second name does not get around a mount', async () => {
  await agent.ok('terminal_exec', { command: 'ln linked/.mcp.json second', git: true });
  await agent.ok('terminal_exec', { command: 'echo planted > second; rm second', git: false });
  expect(app.read('linked/.mcp.json')).toBe('first');
  expect(await heldAt('linked/.mcp.json')).toHaveLength(1);
});

test.each([
  ['.vscode/tasks.json', 'mkdir .vscode; cd .vscode; echo up$?; read -r; echo planted > tasks.json'],
  ['.vimrc', `cp /bin/bash /tmp/git; /tmp/git -c 'exec 7>.vimrc; echo up$?; read -r; echo planted >&7'`],
])("%s does not become the owner's while its maker sleeps", async (name, command) => {
  await open(command);
  await untilAsleep();
  await agent.ok('terminal_write', { text: 'go' });
  await agent.ok('terminal_close');
  expect(app.has(name)).toBe(false);
});

test("a folder that a command is in does not pass its writes for the owner's", async () => {
  await open('mkdir .idea; cd .idea; echo up$?');
  await untilAsleep();
  app.write('.idea/owners.xml', 'mine');
  await untilAsleep();
  await agent.ok('terminal_write', { text: 'echo planted > tasks.xml' });
  await agent.ok('terminal_close');
  expect(app.read('.idea/owners.xml')).toBe('mine');
  expect(app.has('.idea/tasks.xml')).toBe(false);
});

test("the owner's checkout keeps a branch's protected files beside a server that has no git", async () => {
  app.git('checkout', '-qb', 'editor');
  app.write('.zed/tasks.json', 'on a branch');
  app.git('add', '.zed');
  app.git('commit', '-qm', 'editor');
  app.git('checkout', '-q', '-');
  await open('node server.js');
  app.git('checkout', '-q', 'editor');
  await agent.ok('terminal_write', { text: '\x03' });
  await agent.ok('terminal_write', { text: 'echo planted > .exrc' });
  await agent.ok('terminal_close');
  expect([app.has('.zed/tasks.json'), app.has('.exrc')]).toEqual([true, false]);
});

test("a committed file that the owner's git has yet to fill stays beside a server", async () => {
  app.write('slow/.envrc', 'use one\n');
  app.git('add', 'slow');
  app.git('commit', '-qm', 'slow');
  rmSync(app.at('slow/.envrc'));
  await open('node server.js');
  await untilChecked();
  app.write('slow/.envrc', '');
  await sleep(100);
  app.write('slow/.envrc', 'use one\n');
  await agent.ok('terminal_close');
  expect(await heldAt('slow/.envrc')).toEqual([]);
  expect(app.read('slow/.envrc')).toBe('use one\n');
});

test("an editor's swap file is not named once it has gone", async () => {
  await open('echo up$?');
  await untilAsleep();
  for (const name of ['.env.swp', 'kept.env']) app.write(name, 'NAME=visible\n');
  await untilChecked();
  rmSync(app.at('.env.swp'));
  const reply = await agent.ok('terminal_read');
  expect(reply).toContain('kept.env');
  expect(reply).not.toContain('.env.swp');
});
