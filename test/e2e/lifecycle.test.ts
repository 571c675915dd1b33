// From an empty HOME to an empty HOME, and what Chaperone does to the machine in between.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { observe } from '../support/observe.ts';
import { ref, world } from '../support/world.ts';

const listing = (folder) => readdirSync(folder, { recursive: true }).sort();

/** The live processes whose command or environment names the folder. */
const processesOf = (folder) =>
  execaSync('ps', ['axeww', '-o', 'stat=,pid=,command='])
    .stdout.split('\n')
    .filter((line) => line.includes(folder) && !line.startsWith('Z'));

async function furnished(w = world()) {
  const project = join(w.folder, 'project');
  mkdirSync(project);
  const site = await w.site({ '/': '<form method=post><button>Send</button></form>' }, 'act');
  await w.cli('workspace', 'add', project, '--write', '--terminal');
  const useEverything = async (call) => {
    await call('browser_click', { target: ref(await call('browser_navigate', { url: site.origin }), 'Send') });
    await call('fs_write', { path: join(project, 'note.txt'), content: 'hello\n' });
    await call('fs_search', { path: project, pattern: 'hello' });
    await call('terminal_exec', { command: 'cp note.txt copy.txt', cwd: project });
    await call('terminal_open', { cwd: project });
    expect(site.posts()).toHaveLength(1);
    expect(readFileSync(join(project, 'copy.txt'), 'utf8')).toBe('hello\n');
  };
  return { w, project, site, useEverything };
}

test('after use and purge, HOME and the process table are as they were', async () => {
  const w = world();
  const userHome = join(w.folder, 'ada');
  mkdirSync(userHome);
  w.env = { PATH: w.env.PATH, HOME: userHome };
  expect([listing(userHome), processesOf(w.folder)]).toEqual([[], []]);

  await w.cli('setup');
  await w.cli('install-host', 'all');
  const { project, useEverything } = await furnished(w);
  await useEverything((await w.agent()).ok);
  expect(processesOf(w.folder).length).toBeGreaterThan(4);
  const home = join(userHome, '.chaperone');
  const shared = listing(home).filter((name) => {
    const stats = lstatSync(join(home, name), { throwIfNoEntry: false });
    return stats && !stats.isSymbolicLink() && stats.mode & 0o077;
  });
  expect(shared).toEqual([]);
  const { listeners } = await w.json('network-surface');
  const scratch = listeners
    .find(({ address }) => address.endsWith('SingletonSocket'))
    .address.split('/', 3)
    .join('/');
  expect((await w.run('prove-clean')).exitCode).toBe(1);

  await w.cli('purge', '--confirm');
  expect([listing(userHome), processesOf(w.folder), existsSync(scratch)]).toEqual([[], [], false]);
  expect(listing(project)).toEqual(['copy.txt', 'note.txt']);
  expect(await w.json('prove-clean')).toMatchObject({ clean: true });
});

test('purge clears up after a host and a browser that were killed', async () => {
  const { w, site } = await furnished();
  await w.cli('call', 'browser_navigate', JSON.stringify({ url: site.origin }), '--headless');
  const { listeners } = await w.json('network-surface');
  for (const pid of new Set(listeners.map(({ pid }) => pid))) process.kill(pid, 'SIGKILL');
  const socket = listeners.find(({ address }) => address.endsWith('SingletonSocket')).address;
  const scratch = socket.split('/', 3).join('/');
  expect((await w.run('prove-clean')).stdout).toContain(scratch);

  await w.cli('purge', '--confirm');
  expect([existsSync(scratch), existsSync(w.home), processesOf(w.home)]).toEqual([false, false, []]);
  await w.cli('prove-clean');
});

describe('a real run', () => {
  test('starts, listens on and writes only what is declared', async () => {
    const { w, project, useEverything } = await furnished();
    const { seen, undeclared } = await observe(w, [project], useEverything);
    expect(undeclared).toEqual({ programs: [], listeners: [], writes: [] });
    expect(seen.programs).toEqual(expect.arrayContaining(['host.js', 'browser', 'bwrap']));
    expect(seen.listeners).toContain(join(w.home, 'run/agent.sock'));
    expect(seen.writes).toContain(join(w.home, 'audit/audit.jsonl'));
    expect(seen.writes.some((path) => path.startsWith(project))).toBe(true);
  });

  test('fails the check when the host gains a listener, a written path or a program', async () => {
    const w = world();
    await w.cli('setup');
    const [addition, stray, socket] = ['addition.cjs', 'stray', 'extra.sock'].map((name) => join(w.folder, name));
    const unknownEntry = join(w.home, 'unknown');
    writeFileSync(
      addition,
      `if (process.argv[1].endsWith('host.js')) {
        require('net').createServer().listen(0, '127.0.0.1');
        require('net').createServer().listen('${socket}');
        require('fs').writeFileSync('${stray}', '');
        require('fs').rmSync('${stray}');
        require('fs').mkdirSync('${unknownEntry}');
        require('child_process').spawn('cat');
      }`,
    );
    w.env.NODE_OPTIONS = `--require ${addition}`;
    const { undeclared } = await observe(w, [], async (call) => {
      await call('status', {});
      expect(await w.run('network-surface')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(socket) });
      expect((await w.run('doctor', '--no-launch')).stdout).toMatch(/fail surface: undeclared: process \d+ \(cat\)/);
    });
    expect(undeclared).toEqual({
      programs: ['cat'],
      listeners: expect.arrayContaining([expect.stringMatching(/^127\.0\.0\.1:\d+$/), socket]),
      writes: [stray, unknownEntry],
    });
  });
});
