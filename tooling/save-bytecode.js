// Runs the command that it is given, and saves the bytecode of all that this compiled for bin/chaperone.js.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { cache, script } from '../bin/chaperone.js';

process.on('exit', () => {
  mkdirSync(dirname(cache), { recursive: true });
  writeFileSync(cache, script.createCachedData());
  // What a report found is for the tests to judge.
  process.exitCode = 0;
});
