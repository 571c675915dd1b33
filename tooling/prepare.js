// Brings a checkout to a runnable state. Each step is skipped when its inputs have not changed.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// Output goes to stderr, because `npm pack --json` shares this script's stdout.
const run = (command, ...args) => execFileSync(command, args, { stdio: ['ignore', 2, 2] });

function fingerprint(paths) {
  const hash = createHash('sha256');
  for (const path of paths) {
    const files = statSync(path).isFile() ? [''] : readdirSync(path, { recursive: true }).sort();
    for (const file of files.map((name) => join(path, name))) {
      if (statSync(file).isFile()) hash.update(file).update(readFileSync(file));
    }
  }
  return hash.digest('hex');
}

async function step(name, inputs, work) {
  const stamp = `dist/.${name}.stamp`;
  const current = fingerprint(inputs);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === current) return;
  await work();
  mkdirSync('dist', { recursive: true });
  writeFileSync(stamp, current);
}

const { dependencies, devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
if (!Object.keys({ ...dependencies, ...devDependencies }).every((name) => existsSync(`node_modules/${name}`))) {
  // The flags undo what `npm install -g git+…` passes down.
  run('npm', 'ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}

/** Chromium keeps a worker's script in the profile under its address, even when the extension has a new version. */
function buildExtension() {
  run('node_modules/.bin/wxt', 'build', '--level', 'warn');
  const at = (name) => join('dist/extension', name);
  const manifest = JSON.parse(readFileSync(at('manifest.json'), 'utf8'));
  const built = manifest.background.service_worker;
  manifest.background.service_worker = `${fingerprint([at(built)]).slice(0, 12)}-${built}`;
  renameSync(at(built), at(manifest.background.service_worker));
  writeFileSync(at('manifest.json'), JSON.stringify(manifest));
}

const shared = ['protocol', 'driver', 'manifests', 'extension', 'package.json', 'package-lock.json'];
await step('extension', [...shared, 'wxt.config.ts', 'tooling/prepare.js'], buildExtension);
await step('host', [...shared, 'bin', 'native-host', 'tooling'], () => import('./bundle.js'));

if (process.argv.includes('--browser')) await import('./system-packages.js');
