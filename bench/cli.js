// How soon the commands that need no browser answer, and how `audit verify` copes with a long log.

import { createHash } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { cliPath, World } from '../test/support/stage.js';

const rounds = 7;
const world = new World();
const node = (...args) => execaSync(process.execPath, args, { env: world.env, extendEnv: false });

function timed(...args) {
  const start = performance.now();
  node(...args);
  return performance.now() - start;
}
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** Lengthens the log to `count` records of a typical size, in the format that docs/install.md gives. */
function growLog(head, count) {
  while (head.seq < count) {
    let lines = '';
    for (let made = 0; made < 10_000; made++) {
      const entry = {
        client: 'bench',
        tool: 'browser_click',
        args: { target: 'e4' },
        decision: 'allow',
        outcome: 'ok',
      };
      const body = JSON.stringify({ v: 1, seq: ++head.seq, time: new Date(), ...entry, prev: head.hash }).slice(0, -1);
      head.hash = createHash('sha256').update(body).digest('hex');
      lines += `${body},"hash":"${head.hash}"}\n`;
    }
    appendFileSync(join(world.home, 'audit/audit.jsonl'), lines);
  }
  writeFileSync(join(world.home, 'state/audit.head'), `v1 ${String(head.seq).padStart(12, '0')} ${head.hash}\n`);
}

try {
  await world.cli('setup');
  const commands = [
    '--help',
    'status',
    'site list',
    'site allow example.com',
    'config list',
    'audit verify',
    'network-surface',
    'credential-surface',
    'policy-surface',
    'prove-clean',
    'purge --dry-run',
  ];
  for (const command of commands) {
    // prove-clean fails on a data home that exists.
    world.env.CHAPERONE_HOME = command === 'prove-clean' ? `${world.home}-gone` : world.home;
    const extra = median(
      Array.from({ length: rounds }, () => timed(cliPath, ...command.split(' ')) - timed('-e', '0')),
    );
    console.log(`${command.padEnd(24)}${extra.toFixed(0).padStart(5)} ms more than bare Node (target: 150)`);
  }

  const peak = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
  const head = { seq: 0, hash: '0'.repeat(64) };
  for (const count of [200_000, 1_000_000]) {
    growLog(head, count);
    const { stderr, durationMs } = node('--import', peak, cliPath, 'audit', 'verify');
    const figures = `${(durationMs / 1000).toFixed(1)} s, ${(Number(stderr) / 1024).toFixed(0)} MB at most`;
    console.log(`audit verify, ${count} records: ${figures} (target: memory does not grow with the log)`);
  }
} finally {
  await world.close();
}
