// What the sandbox adds to a command, and the host's memory while a command prints without end.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { World } from '../test/support/stage.js';

const warmUp = 5;
const rounds = 40;

/** The two take turns, so that a change in the machine's load falls on both. */
async function addedMs(outside, inside) {
  const times = [[], []];
  for (let round = -warmUp; round < rounds; round++) {
    for (const [at, work] of [outside, inside].entries()) {
      const start = performance.now();
      await work();
      if (round >= 0) times[at].push(performance.now() - start);
    }
  }
  const [bare, full] = times.map((each) => each.sort((a, b) => a - b)[rounds / 2]);
  return `${(full - bare).toFixed(1)} ms on top of ${bare.toFixed(1)}`;
}

function makeProject(root, files) {
  for (let file = 0; file < files; file++) {
    const folder = join(root, `src/part${Math.floor(file / 10)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${file}.js`), `export default ${file};\n`);
  }
  writeFileSync(join(root, '.env'), 'KEY=value\n');
  execFileSync('git', ['init', '-q'], { cwd: root });
}

const world = new World();
try {
  const [small, large] = ['small', 'large'].map((name) => join(world.folder, name));
  makeProject(small, 100);
  makeProject(large, 10_000);
  for (const root of [small, large]) await world.cli('workspace', 'add', root, '--write', '--terminal', '--git');
  const agent = await world.agent();
  const run = async (command, cwd) => {
    const reply = await agent.ok('terminal_exec', { command, cwd });
    if (!reply.startsWith('exit code: 0')) throw new Error(reply);
    return reply;
  };

  console.log('added by MCP, gate, sandbox and checkpoint (target: 25 ms, and 100 ms for a large checkpoint)');
  for (const [what, command, cwd] of [
    ['a command, 100 files', 'true', small],
    ['a command, 10,000 files', 'true', large],
    ['git status, 100 files', 'git status', small],
    ["a program that may write git's config, 100 files", '/bin/true', small],
  ]) {
    const outside = () => once(spawn('bash', ['-c', command], { cwd, stdio: 'ignore' }), 'exit');
    console.log(`  ${what}: ${await addedMs(outside, () => run(command, cwd))}`);
  }

  const { pid } = await world.json('status');
  const megabytes = (field) =>
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
  // This resets the peak, so that it belongs to the next command alone.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = megabytes('VmRSS');
  const start = performance.now();
  const reply = await run('yes | head -c 1000000000', small);
  if (!reply.includes('1000000000 bytes')) throw new Error('Some of the output was not read.');
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  console.log(
    `host memory while a command prints 1 GB in ${seconds} s: ${before.toFixed(0)} MB, peak ${megabytes('VmHWM').toFixed(0)} MB (target: flat)`,
  );
} finally {
  await world.close();
}
