#!/usr/bin/env node
// Runs the bundled commands with the bytecode that the build saved, since compiling is much of a command's time.
// Any other Node compiles the source. V8's own check is not enough: releases of Node patch it under one version.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

const url = new URL('../dist/cli.js', import.meta.url);
const filename = fileURLToPath(url);
export const cache = join(dirname(filename), 'bytecode', `${process.version}-${process.platform}-${process.arch}`);
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;

export const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
script.runInThisContext()(createRequire(url), { url: url.href, filename, dirname: dirname(filename) });
