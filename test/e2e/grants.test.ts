import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { cliPath, ref, world } from '../support/world.ts';

async function granted(duration) {
  const w = world();
  const site = await w.site();
  const agent = await w.agent();
  const owner = await consoleOf(w);
  const call = agent.ok('browser_navigate', { url: site.origin });
  await owner.host.call('answer', { id: (await owner.request()).id, choice: 0, duration });
  await call;
  await owner.host.call('attend', { present: false });
  const visit = (by) => by.call('browser_navigate', { url: site.origin });
  return { w, site, agent, visit };
}

const unavailable = /^error\[approval_unavailable\]/;

test('a grant for a connection covers that agent alone, until it is revoked', async () => {
  const { w, site, agent, visit } = await granted('connection');
  await visit(agent);
  expect(await visit(await w.agent())).toMatch(unavailable);
  await w.cli('grant', 'revoke', (await w.json('grant', 'list'))[0].id);
  expect(await visit(agent)).toMatch(unavailable);
  expect(site.requests).toHaveLength(2);
  expect(await w.cli('report')).toMatch(/Granted for one connection: Allow \S+ at level read\n.*Revoked a grant/);
});

test('a grant for an hour outlasts the host, and yields to a denial', async () => {
  const { w, site, agent, visit } = await granted('hour');
  await w.cli('stop');
  expect(await w.cli('grant', 'list')).toContain(`${site.origin} at level read, until`);
  await visit(agent);
  await w.cli('site', 'deny', site.origin);
  expect(await visit(agent)).toMatch(/^error\[denied\]/);
  expect(site.requests).toHaveLength(2);
});

test.each(['hour', 'connection'])(
  'accepting an edited config that lowers a site ends its grant for one %s',
  async (duration) => {
    const w = world();
    const form = { '/': '<form method=post><button>Send</button></form>' };
    const [site, other] = [await w.site(form, 'read'), await w.site(form, 'work')];
    const agent = await w.agent();
    await agent.ok('status');
    const send = async ({ origin }) =>
      agent.call('browser_click', { target: ref(await agent.ok('browser_navigate', { url: origin }), 'Send') });
    const editSite = async (pattern, level) => {
      const file = join(w.home, 'config.json');
      const config = JSON.parse(readFileSync(file, 'utf8'));
      writeFileSync(file, JSON.stringify({ ...config, sites: { ...config.sites, [pattern]: level } }));
      await w.cli('config', 'accept');
    };
    const owner = await consoleOf(w);
    const first = send(site);
    const { id, offers } = await owner.request();
    await owner.host.call('answer', { id, choice: offers.findIndex((offer) => offer.includes('level act')), duration });
    await first;
    await owner.host.call('attend', { present: false });

    // Neither raising the site nor lowering another ends the grant.
    await editSite(site.origin, 'work');
    await owner.host.call('settleWidening', { id: (await owner.state()).widening.id, accept: true });
    await editSite(other.origin, 'read');
    expect(await w.json('grant', 'list')).toHaveLength(1);
    await send(site);
    expect(site.posts()).toHaveLength(2);

    await editSite(site.origin, 'read');
    expect(await send(site)).toMatch(unavailable);
    expect(site.posts()).toHaveLength(2);
    expect(await w.json('grant', 'list')).toEqual([]);
  },
);

function terminal(w, ...args) {
  const pty = spawn(process.execPath, [cliPath, ...args], { env: w.env, cols: 200 });
  let screen = '';
  pty.onData((text) => (screen += text));
  w.defer(() => pty.kill());
  const shows = async (pattern) => {
    await expect.poll(() => screen).toMatch(pattern);
    return pattern.exec(screen);
  };
  return { shows, type: (line) => pty.write(`${line}\r`) };
}

test('the console of `start` answers, and the terminal of a command confirms its widening', async () => {
  const w = world();
  const [site, later] = [await w.site(), await w.site()];
  const project = join(w.folder, 'project');
  mkdirSync(project);
  await w.cli('workspace', 'add', project, '--write', '--terminal');
  const start = terminal(w, 'start', '--headless');
  await start.shows(/Requests appear here/);
  const agent = await w.agent();
  const call = agent.ok('browser_navigate', { url: site.origin });
  start.type(`${(await start.shows(/Type (\d+) y/))[1]} y`);
  await call;
  expect(await w.audit()).toContainEqual(expect.objectContaining({ approver: 'console', outcome: 'ok' }));

  const allow = terminal(w, 'site', 'allow', later.origin);
  await allow.shows(/Apply it now/);
  allow.type('y');
  await allow.shows(/: read\r/);
  await agent.ok('browser_navigate', { url: later.origin });
  expect([site.requests.length, later.requests.length]).toEqual([1, 1]);

  await agent.call('terminal_exec', { command: 'echo planted > .envrc', cwd: project });
  const [, number] = await start.shows(/│ planted\s+Type (\d+) y +Put back/);
  expect(existsSync(join(project, '.envrc'))).toBe(false);
  start.type(`${number} y`);
  await expect.poll(() => existsSync(join(project, '.envrc'))).toBe(true);
});

test('policy explain runs nothing, and policy replay shows what another config would change', async () => {
  const w = world();
  const [listed, other] = [await w.site({}, 'read'), await w.site()];
  const explained = await w.json('policy', 'explain', 'browser_navigate', JSON.stringify({ url: listed.origin }));
  expect(explained).toMatchObject({ decision: 'allow', rule: 'site.listed' });
  expect(listed.requests).toEqual([]);
  expect(await w.json('policy', 'explain', listed.origin)).toMatchObject({
    input: { decision: 'ask', rule: 'site.read' },
  });

  const agent = await w.agent();
  for (const { origin } of [listed, other]) await agent.call('browser_navigate', { url: origin });
  expect(await w.json('policy', 'replay')).toMatchObject({ replayed: 2, changed: 0 });
  expect((await w.json('policy', 'replay', '--policy', 'safe')).changes).toMatchObject([
    { was: 'ask', decision: 'deny' },
  ]);
  const file = join(w.folder, 'other.json');
  writeFileSync(file, `\ufeff${JSON.stringify({ sites: { [other.origin]: 'read' } })}\r\n`);
  const { changes } = await w.json('policy', 'replay', file);
  expect(changes.map(({ was, decision }) => `${was} ${decision}`)).toEqual(['allow ask', 'ask allow']);
});

test('a grant for good is listed and revoked with no host running', async () => {
  const w = world();
  await w.cli('script', 'allow', 'localhost:3000');
  const [{ id, label }] = await w.json('grant', 'list');
  expect(label).toContain('page script on http://localhost:3000');
  await w.cli('grant', 'revoke', id);
  expect((await w.json('config', 'list')).scriptOrigins).toEqual([]);
  expect(await w.run('grant', 'revoke', id)).toMatchObject({ exitCode: 1 });
});
