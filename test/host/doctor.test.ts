import { appendFileSync, chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { world } from '../support/world.ts';

async function failures(w, ...flags) {
  const { exitCode, stdout } = await w.run('doctor', '--json', ...flags);
  const failed = JSON.parse(stdout).checks.filter(({ state }) => state === 'fail');
  expect(exitCode).toBe(failed.length > 0 ? 1 : 0);
  return Object.fromEntries(failed.map(({ name, detail, fix }) => [name, `${detail} ${fix}`]));
}

async function useBrowser(w, script) {
  writeFileSync(join(w.folder, 'browser'), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
  await w.cli('config', 'set', 'browser.path', join(w.folder, 'browser'));
}

test('doctor sees the extension connect, and leaves nothing behind', async () => {
  const w = world();
  expect(await w.cli('doctor')).toMatch(/ok +launch: .*extension reached the socket/);
  expect(readdirSync(w.folder)).toEqual([]);
});

test('doctor names each broken link and its fix', async () => {
  const w = world();
  await w.cli('setup');
  await w.cli('config', 'set', 'browser.path', '/nowhere/chrome');
  chmodSync(join(w.home, 'config.json'), 0o644);
  appendFileSync(join(w.home, 'native-host.sh'), 'true\n');
  appendFileSync(join(w.home, 'profile/NativeMessagingHosts/dev.chaperone.host.json'), 'x');
  w.env.PATH = w.folder;
  expect(await failures(w)).toMatchObject({
    browser: expect.stringContaining('config set browser.path'),
    modes: expect.stringMatching(/config\.json.*chmod/),
    wrapper: expect.stringContaining('config restore'),
    seal: expect.stringContaining('wrapper'),
    manifest: expect.stringContaining('chaperone setup'),
  });
});

test.each([
  ['exec /snap/bin/chromium "$@"', { browser: expect.stringMatching(/a snap.*\.deb/) }],
  ['exec flatpak run org.chromium.Chromium "$@"', { browser: expect.stringContaining('a flatpak') }],
  ['echo "No usable sandbox!" >&2; exit 1', { launch: expect.stringContaining('user namespaces') }],
])('doctor explains a browser that does: %s', async (script, expected) => {
  const w = world();
  await useBrowser(w, script);
  expect(await failures(w)).toEqual(expected);
});

test("setup's entries work in a long data home with spaces", async () => {
  const w = world();
  w.env.CHAPERONE_HOME = join(w.folder, `it's a ${'long '.repeat(25)}name`);
  const site = await w.site({ '/': '<h1>Hello</h1>' }, 'read');
  const { clients } = await w.json('setup', '--headless');
  const entry = JSON.parse(clients.Cursor.text).mcpServers.chaperone;
  expect(JSON.parse(clients['VS Code'].text).servers.chaperone).toEqual({ type: 'stdio', ...entry });
  expect(clients.Codex.text).toContain(`env.CHAPERONE_HOME = "${w.env.CHAPERONE_HOME}"`);
  const words = await execa('sh', ['-c', `claude() { printf '%s\\n' "$@"; }; ${clients['Claude Code'].text}`]);
  expect(words.stdout.split('\n').slice(6)).toEqual([
    `CHAPERONE_HOME=${w.env.CHAPERONE_HOME}`,
    '--',
    entry.command,
    ...entry.args,
  ]);

  const client = new Client({ name: 'editor', version: '1' });
  await client.connect(
    new StdioClientTransport({ ...entry, env: { ...entry.env, HOME: w.folder, PATH: '/usr/bin:/bin' } }),
  );
  w.defer(() => client.close());
  const { content } = await client.callTool({ name: 'browser_navigate', arguments: { url: site.origin } });
  expect(content[0].text).toContain('Hello');
  expect(await failures(w, '--no-launch')).toEqual({});
});

test('the debug bundle lists what it holds, and holds no secret or argument', async () => {
  const w = world();
  await w.run('call', 'browser_navigate', '{"url":"http://127.0.0.1:9/private-page"}', '--headless');
  appendFileSync(join(w.home, 'logs/host.log'), `ghp_${'a'.repeat(36)} https://a.example/private-page?q=1\n`);
  const path = join(w.folder, 'report.tar.gz');
  const { files } = await w.json('debug-bundle', path);
  const { stdout: names } = await execa('tar', ['-tzf', path]);
  expect(names.split('\n')).toEqual(files.map(({ name }) => `chaperone-debug/${name}`));
  const { stdout: all } = await execa('tar', ['-xzOf', path]);
  expect(all).toContain('browser_navigate');
  expect(all).not.toMatch(/ghp_|private-page/);
  expect(all).not.toContain(w.folder);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await w.run('debug-bundle', path)).stderr).toContain('exists');
});

test("a provider's key is named, and its value is in no report", async () => {
  const w = world();
  await w.cli('provider', 'add', 'farm', 'ws://127.0.0.1:9/?token=hunter2');
  const reports = await Promise.all([w.cli('credential-surface'), w.cli('network-surface'), w.cli('config', 'list')]);
  for (const report of reports) expect(report).toContain('farm');
  expect(reports.join()).not.toContain('hunter2');
});

test('policy-surface shows the grants, and a mistyped command gets a suggestion', async () => {
  const w = world();
  mkdirSync(join(w.folder, 'app'));
  await w.cli('workspace', 'add', join(w.folder, 'app'), '--write');
  await w.cli('site', 'allow', 'example.com', '--level', 'review');
  expect(await w.cli('policy-surface')).toMatch(
    /example\.com \(review\).*\/app \(read, write\).*browser_click: input/s,
  );
  expect((await w.run('docter')).stderr).toContain('Did you mean doctor?');
  expect(await w.cli('call', '--help')).toContain('Examples:');
});
