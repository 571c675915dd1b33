#!/usr/bin/env node
// Runs the bundled commands with the bytecode that the build saved, since compiling is much of a command's time.
// Any other version of Node ignores that bytecode and compiles the source.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

const url = new URL('../dist/cli.js', import.meta.url);
const filename = fileURLToPath(url);
const cachedData = readFileSync(`${filename}.cache`);

export const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
script.runInThisContext()(createRequire(url), { url: url.href, filename, dirname: dirname(filename) });
