import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/**
 * Runs a bundle with the bytecode that the build saved, since compiling is much of the time to start. Any other Node
 * compiles the source. V8's own check is not enough: releases of Node patch it under one version.
 */
export function runScript(name) {
  const url = new URL(`../dist/${name}.js`, import.meta.url);
  const filename = fileURLToPath(url);
  const cache = join(dirname(filename), 'bytecode', `${name}-${process.version}-${process.platform}-${process.arch}`);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  script.runInThisContext()(createRequire(url), { url: url.href, filename, dirname: dirname(filename) });
  return { script, cache };
}
