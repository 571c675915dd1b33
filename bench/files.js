// The file tools and checkpoints, through MCP. See docs/benchmarks.md.
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { World } from '../test/support/stage.js';
import { folderWith } from '../test/support/workspace.js';

const world = new World();
const source = (index) => `export const value${index} = ${index};\n`.repeat(20);

function tree(name, count) {
  const folder = folderWith(join(world.folder, name));
  for (let index = 0; index < count; index++) folder.put(`p${index % 25}/d${index % 500}/f${index}.js`, source(index));
  return folder;
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each piece of work. They take turns, after a tenth as many rounds to warm up. */
async function medians(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
    for (const [index, work] of works.entries()) {
      const ms = await timed(work);
      if (round >= 0) times[index].push(ms);
    }
  }
  return times.map((all) => all.toSorted((a, b) => a - b)[rounds >> 1]);
}

function report(what, figure, target, unit, note = '') {
  const verdict = figure <= target ? 'met' : 'MISSED';
  console.log(`${what}: ${figure.toFixed(2)}${unit} (target ${target}${unit}, ${verdict})${note && `; ${note}`}`);
}

try {
  const [large, writable] = [tree('large', 50_000), tree('writable', 10_000)];
  // The same files without write access, where commands take no checkpoint.
  const readOnly = tree('read-only', 10_000);
  const sample = large.put('sample.txt', 'A line of ordinary text, as in a source file.\n'.repeat(222));
  await world.cli('workspace', 'add', large.root);
  await world.cli('workspace', 'add', writable.root, '--write', '--terminal');
  await world.cli('workspace', 'add', readOnly.root, '--terminal');
  const agent = await world.agent();

  const [read] = await medians(300, async () => assert((await agent.ok('fs_read', { path: sample })).length > 10_000));
  report('fs_read of 10 KB', read, 5, ' ms');

  for (const [what, query, flags] of [
    ['content', { pattern: 'value4999[89]' }, ['--line-number', 'value4999[89]']],
    ['names', { glob: 'f4999*.js' }, ['--files', '--glob', 'f4999*.js']],
  ]) {
    const [ours, bare] = await medians(
      11,
      async () => assert.match(await agent.ok('fs_search', { ...query, path: large.root }), /f49999\.js/),
      () => assert.match(execFileSync(rgPath, [...flags, large.root], { encoding: 'utf8' }), /f49999\.js/),
    );
    const note = `${ours.toFixed(0)} ms against ${bare.toFixed(0)} ms`;
    report(`fs_search for ${what} in 50,000 files, against ripgrep`, ours / bare, 2, '×', note);
  }

  const exec = (folder, command) => () => agent.ok('terminal_exec', { command, cwd: folder.root });
  const first = await timed(exec(writable, 'true'));
  const [withCheckpoint, without] = await medians(
    21,
    exec(writable, 'echo x >> p0/d0/f0.js'),
    exec(readOnly, 'echo x'),
  );
  assert.match(await world.cli('undo'), /revert p0\/d0\/f0\.js/);
  const note = `the first command, which copies the files, took ${first.toFixed(0)} ms`;
  report('a checkpoint of a command in 10,000 files', withCheckpoint - without, 100, ' ms', note);
} finally {
  await world.close();
}
