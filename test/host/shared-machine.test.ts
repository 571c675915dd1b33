import { beforeAll, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { project } from '../support/project.ts';
import { outside, sharedWorld } from '../support/world.ts';

const stage = sharedWorld();
let app;
let agent;
const run = (command, more = {}, by = agent) => by.call('terminal_exec', { command, ...more });
const server = `process.on('SIGTERM', () => setTimeout(() => process.exit(fs.writeFileSync('cleaned', '')), 200));
  http.createServer((_, reply) => reply.end('from the terminal')).listen(6379, () => console.log('up on', 6379))`;

beforeAll(async () => {
  app = await project(stage, { '.env': 'KEY=the-secret\n', 'dev.sh': 'cat .env; read line; echo "got $line"' });
  await stage.cli('rule', 'allow', 'sh online.sh', '--host', 'http://packages.test');
  agent = await stage.agent();
});

test("an agent's commands share /tmp, HOME and a loopback, which no other agent and no host program has", async () => {
  const opened = await agent.ok('terminal_open', { command: `node -e "${server}"`, waitFor: 'up on 6379' });
  expect(outside(opened)).toContain('Port 6379 is in the network namespace');
  await run('echo one > /tmp/kept; echo two > ~/kept');
  const look = 'cat /tmp/kept ~/kept; curl -sS localhost:6379';
  expect(await run(look)).toMatch(/one\ntwo\nfrom the terminal/);
  const others = await run(look, { network: false }, await stage.agent());
  expect(others).not.toMatch(/one\n|two\n|from the terminal/);
  expect(outside(others)).toContain('another network namespace');

  app.write('online.sh', `${look}; echo three > ~/online; echo fetched > ~/.cache/package`);
  const online = await run('sh online.sh');
  expect(online).toMatch(/\/tmp\/kept: No such file.*kept: No such file.*from the terminal/s);
  expect(outside(online)).toContain('a /tmp of its own');
  expect(await run('cat ~/online; env')).not.toMatch(/three|proxy/i);

  await agent.ok('terminal_close');
  expect(app.has('cleaned')).toBe(true);
});

test('a command with network has the shared /tmp only by naming it, and no rule lets it run what is there', async () => {
  await run('echo "echo ran-$((1 + 1))" > /tmp/online.sh');
  app.write('online.sh', 'sh /tmp/online.sh; echo private > /tmp/left');
  expect(await run('sh online.sh')).not.toContain('ran-2');
  expect(await run('cat /tmp/left')).toContain('No such file');
  expect(await run('cd /tmp && sh online.sh')).toMatch(/^error\[approval/);
  app.write('online.sh', 'echo downloaded');
  await run('sh online.sh > /tmp/log');
  expect(await run('cat /tmp/log')).toContain('downloaded');
});

test('package caches outlast the agent, and a command with network takes nothing from the others', async () => {
  const later = await stage.agent();
  expect(await run('cat ~/.cache/package; echo poisoned > ~/.cache/package', {}, later)).toContain('fetched');
  app.write('online.sh', 'cat ~/.cache/package');
  expect(await run('sh online.sh', {}, later)).toContain('fetched');
});

test('the one failure in the middle of a long output is reached by its cursor', async () => {
  let page = await run('for n in $(seq 3000); do [ $n = 1500 ] && echo FAIL || echo "ok $n passes"; done');
  expect(page).toMatch(/ok 1 passes.*ok 3000 passes/s);
  expect(page).not.toContain('FAIL');
  while (!page.includes('FAIL')) page = await agent.ok('terminal_exec', { cursor: /more: cursor=(\S+)/.exec(page)[1] });
});

test('one command reads secrets for good, takes input unasked, and has no shell behind it', async () => {
  const owner = await consoleOf(stage);
  const opening = { command: 'sh dev.sh', waitFor: 'KEY' };
  await Promise.all([agent.ok('terminal_open', { ...opening, secrets: true }), owner.answer('secret files')]);
  await owner.host.call('attend', { present: false });
  await agent.ok('terminal_close');
  expect(await agent.ok('terminal_open', opening)).toContain('the-secret');
  expect(await agent.ok('terminal_write', { text: 'r\ntouch typed', waitFor: 'never' })).toMatch(/ended.*got r/s);
  expect(app.has('typed')).toBe(false);
  expect(await run('sh dev.sh; cat .env')).not.toContain('the-secret');
});
