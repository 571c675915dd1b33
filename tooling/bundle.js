// Bundles the host's programs. Reading one file in place of hundreds is most of a command's start-up time.
import { copyFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

rmSync('dist/chunks', { recursive: true, force: true });
await build({
  entryPoints: {
    cli: 'native-host/cli/main.ts',
    host: 'native-host/main.ts',
    analysis: 'native-host/devtools/analysis/main.ts',
    relay: 'native-host/relay.ts',
    inside: 'native-host/sandbox/inside.ts',
    library: 'native-host/library/index.ts',
    tools: 'native-host/tools/index.ts',
  },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  external: ['@lydell/node-pty', '@paulirish/trace_engine'],
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  banner: {
    js: "import{createRequire as __require_from}from'node:module';const require=__require_from(import.meta.url);",
  },
  define: { __filename: 'import.meta.filename', __dirname: 'import.meta.dirname' },
  logLevel: 'warning',
});
// What a remote browser gets in place of the content scripts.
await build({
  entryPoints: ['extension/remote/*.ts'],
  outdir: 'dist/remote',
  bundle: true,
  minify: true,
  logLevel: 'warning',
});
copyFileSync('node_modules/sql.js/dist/sql-wasm.wasm', 'dist/sql-wasm.wasm');
await import('./describe-tools.js');
