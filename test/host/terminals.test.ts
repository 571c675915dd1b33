import { beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { project, sleeper } from '../support/project.ts';
import { outside, sharedWorld, world } from '../support/world.ts';

const stage = sharedWorld();
let app;
let agent;
const type = (text, more = {}) => agent.call('terminal_write', { text, ...more });

beforeAll(async () => {
  app = await project(stage, { 'src/a.txt': '' });
  await stage.cli('rule', 'deny', 'touch');
  // It keeps the host running between the tests' own agents.
  await stage.agent();
});

beforeEach(async () => {
  agent = await stage.agent();
  onTestFinished(() => agent.client.close());
});

test('the folder, variables and a REPL last from call to call', async () => {
  expect(await agent.ok('terminal_open')).toMatch(/^terminal t\d+: at the prompt\n/);
  await type('cd src; name=Åsa');
  const reply = await type('test -t 0 && echo "$name in $PWD"; false', { waitFor: 'Åsa in' });
  expect(reply).toContain(`Åsa in ${app.root}/src`);
  expect(outside(reply)).not.toContain('Åsa');
  await expect.poll(() => agent.ok('terminal_list')).toContain('at the prompt, exit code: 1');
  await type('node', { waitFor: '^>' });
  await type('const n = 6');
  expect(await type('n * 7', { waitFor: '42' })).toContain('42');
});

test('a reading holds only what is new, as the screen shows it', async () => {
  await agent.ok('terminal_open');
  const long = String.raw`printf 'a\e[31mbc\e[0m\rX\n%0300d\n' 7; echo end$?`;
  expect(await type(long, { waitFor: 'end0\\s+\\$' })).toContain(`\nXbc\n${'7'.padStart(300, '0')}\n`);
  expect(await agent.ok('terminal_read')).toContain('No new output.');
  const flood = await type('seq 100000; echo end$?', { waitFor: 'end0' });
  expect(flood).toMatch(/scrolled away.*\n100000\n/s);
  expect(flood).not.toContain('Xbc');
});

test('a wait is for output, not for the echo of the input, and ends at its deadline', async () => {
  await agent.ok('terminal_open');
  expect(await type('sleep 1; echo ready', { waitFor: 'ready' })).toContain('\nready');
  await type(`echo ${'a'.repeat(60)}!`);
  const reply = await type('!!; echo $_!', { waitFor: '(a+)+b', timeoutSeconds: 0.5 });
  expect(reply).toContain('has not appeared');
  expect(await type('node missing.js', { waitFor: 'listening', timeoutSeconds: 3600 })).toContain('exit code: 1');
});

test('interrupt stops the program and close ends all the rest', async () => {
  const [front, back] = [sleeper(), sleeper()];
  await agent.ok('terminal_open', { command: `setsid ${back.command} & ${front.command}` });
  await expect.poll(() => front.count() + back.count()).toBe(2);
  await agent.ok('terminal_interrupt');
  await expect.poll(front.count).toBe(0);
  expect(back.count()).toBe(1);
  await agent.ok('terminal_close');
  expect(back.count()).toBe(0);
  expect(await type('true')).toMatch(/^error\[not_found\]/);
});

test('input is under the same rules, however it is split', async () => {
  await agent.ok('terminal_open');
  expect(await type('true\ntouch a')).toMatch(/^error\[denied\]/);
  await type('tou', { enter: false });
  expect(await type('ch b')).toMatch(/^error\[denied\]/);
  await type('\\');
  expect(await type('ch c')).toMatch(/^error\[denied\]/);
  await agent.ok('terminal_interrupt');
  expect(await type('tox\x7fuch d')).toMatch(/^error\[approval_unavailable\]/);
  expect(await type('rm -r src')).toMatch(/^error\[approval_unavailable\]/);
  await type('tou\tf; echo end$?', { waitFor: 'end\\d' });
  expect(['a', 'b', 'c', 'd', 'f', 'src'].filter(app.has)).toEqual(['src']);
});

test("a terminal is its agent's alone, and no command inherits it", async () => {
  const id = /terminal (t\d+)/.exec(await agent.ok('terminal_open'))[1];
  const other = await stage.agent();
  expect(await other.call('terminal_write', { id, text: 'true' })).toMatch(/^error\[not_found\]/);
  const descriptors = await other.ok('terminal_exec', { command: 'readlink /proc/*/fd/*' });
  expect(descriptors).toContain('/dev/null');
  expect(descriptors).not.toMatch(/ptmx|\/dev\/pts|\/app/);
});

test('the number of terminals is limited', async () => {
  for (let opened = 0; opened < 8; opened++) await agent.ok('terminal_open');
  expect(await agent.call('terminal_open')).toMatch(/^error\[limit\]/);
  expect(await type('true')).toMatch(/^error\[not_found\]: Give the id/);
});

test('a new rule, a narrower workspace and a pause each end what is running', async () => {
  const own = world();
  const { root } = await project(own);
  const client = await own.agent();
  const owner = await consoleOf(own);
  const narrowings = [
    (program) => own.cli('rule', 'deny', program.command),
    () => own.cli('workspace', 'add', root, '--terminal'),
    () => owner.host.call('setPaused', { paused: true }),
  ];
  for (const narrow of narrowings) {
    const program = sleeper();
    await client.ok('terminal_open', { command: program.command });
    await expect.poll(program.count).toBe(1);
    await narrow(program);
    await expect.poll(program.count).toBe(0);
  }
});

test('a wait is not ended by the prompt that was typed at, or by one letter of a tag', async () => {
  await agent.ok('terminal_open', {
    command: `while read -p 'sum> ' n; do sleep 1; echo $((n)); done`,
    waitFor: '^sum>',
  });
  expect(await type('40+2', { waitFor: 'sum>' })).toContain('42');
  await agent.ok('terminal_interrupt');
  expect(await type(`echo starting; sleep 1; printf '[%s]' ready`, { waitFor: '[ready]' })).toContain('[ready]');
});

test('what was read before a full-screen program is not given again after it', async () => {
  await agent.ok('terminal_open', { command: 'echo ear"lier"', waitFor: 'earlier' });
  await type(String.raw`printf '\e[?1049hfull%s' screen; read; printf '\e[?1049lba%s' ck`, { waitFor: 'fullscreen' });
  const reply = await type('', { waitFor: 'back' });
  expect(reply).toContain('back');
  expect(reply).not.toContain('earlier');
});

test('a line that the kernel may cut short is pointed out', async () => {
  await agent.ok('terminal_open', { command: 'cat > /dev/null' });
  expect(outside(await type('x'.repeat(5000)))).toContain('first 4095 bytes');
});

test('a command does not write the mark of a redacted secret back', async () => {
  app.write('token.js', 'the real token');
  for (const command of ["cat > token.js <<'EOF'\n[REDACTED]\nEOF", 'echo "[REDACTED]" > token.js'])
    expect(await agent.call('terminal_exec', { command })).toMatch(/^error\[invalid_input/);
  expect(app.read('token.js')).toBe('the real token');
});
