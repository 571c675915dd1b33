// Each load here is small, and ends by itself.
import { beforeAll, expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { sharedWorld } from '../support/world.ts';

const w = sharedWorld();
let agent;
const exec = (command) => agent.call('terminal_exec', { command });

beforeAll(async () => {
  await project(w);
  const limits = { memoryMegabytes: 150, processes: 30, tmpMegabytes: 8, homeMegabytes: 4, cacheMegabytes: 3 };
  for (const [key, value] of Object.entries(limits)) await w.cli('config', 'set', `limits.${key}`, `${value}`);
  await w.cli('rule', 'allow', 'dd', '--host', 'http://packages.test');
  agent = await w.agent();
});

/** Holds this many megabytes until its input ends. */
const holding = (megabytes, seconds) => `{ head -c ${megabytes}M /dev/zero; sleep ${seconds}; } | tail | wc -c`;

test('memory is counted over all processes, and the reply names the limit', async () => {
  expect(await exec(holding(60, 0.3))).toContain('exit code: 0');
  expect(await exec(`for n in 1 2 3 4; do ${holding(60, 20)} & done; wait`)).toMatch(
    /^error\[limit\].*150 MB of memory.*limits\.memoryMegabytes/,
  );
});

test('too many processes end a command or a terminal', async () => {
  const sleepers = (count, seconds) => `for n in {1..${count}}; do sleep ${seconds} & done; wait`;
  expect(await exec(sleepers(10, 0.3))).toContain('exit code: 0');
  expect(await exec(sleepers(60, 20))).toMatch(/^error\[limit\].*30 processes.*limits\.processes/);
  expect(await agent.call('terminal_open', { command: sleepers(60, 20), waitFor: 'never' })).toContain('30 processes');
});

test.each([
  ['/tmp', '/tmp is full at its limit of 8 MB'],
  ['~', 'HOME is full at its limit of 4 MB'],
  ['/dev/shm', '/dev/shm is full at its limit of 8 MB'],
])('%s has a size', async (folder, notice) => {
  expect(await exec(`head -c 2M /dev/zero > ${folder}/a`)).toBe('exit code: 0');
  expect(await exec(`head -c 20M /dev/zero > ${folder}/a; sleep 0.3`)).toContain(notice);
  await exec(`rm -f ${folder}/a`);
});

test('package caches are emptied when they go over their limit, or when the owner says so', async () => {
  const download = (name, megabytes) => exec(`cd; cd .cache; dd if=/dev/zero of=${name} bs=1M count=${megabytes}`);
  await download('small', 1);
  expect(await exec('ls ~/.cache')).toContain('small');
  await download('large', 1);
  await expect.poll(() => exec('true'), { timeout: 20_000 }).toMatch(/emptied.*limits\.cacheMegabytes/);
  expect(await exec('ls ~/.cache')).toBe('exit code: 0');

  await exec('mkdir ~/.cache/closed; touch ~/.cache/closed/a; chmod 0 ~/.cache/closed');
  await w.cli('workspace', 'clear-caches');
  expect(await exec('ls ~/.cache')).toBe('exit code: 0');
});

test('doctor says which limits hold', async () => {
  expect((await w.run('doctor', '--no-launch')).stdout).toMatch(/limits.*150 MB of memory.*8 MB in \/tmp/);
});
