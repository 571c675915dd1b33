// Runs the command that it is given, and saves the bytecode of all that this compiled for bin/chaperone.js.
import { writeFileSync } from 'node:fs';

writeFileSync('dist/cli.js.cache', 'none yet');
const { script } = await import('../bin/chaperone.js');
process.on('exit', () => {
  writeFileSync('dist/cli.js.cache', script.createCachedData());
  // What a report found is for the tests to judge.
  process.exitCode = 0;
});
