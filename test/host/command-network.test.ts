import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { project } from '../support/project.ts';
import { sharedWorld, world } from '../support/world.ts';

const fetching = (url) =>
  `node -e "fetch('${url}').then((r) => r.text()).then(console.log, () => console.log('failed'))"`;

describe('a command and the network', () => {
  const stage = sharedWorld();
  let agent;
  let listed;
  const run = (command, more = {}) => agent.call('terminal_exec', { command, ...more });
  const approved = async (...call) => {
    const owner = await consoleOf(stage);
    const [reply, asked] = await Promise.all([run(...call), owner.answer('once')]);
    owner.leave();
    return { reply, asked };
  };

  beforeAll(async () => {
    await project(stage);
    listed = await stage.site({ '/': 'listed page' }, 'read');
    agent = await stage.agent();
  });

  test('it has none by default, and its own loopback needs none', async () => {
    expect(await run(fetching(listed.origin))).toContain('failed');
    expect(await run(`curl ${listed.origin}`)).toMatch(/^error\[approval_unavailable\]/);
    expect(listed.requests).toEqual([]);
    const server = `node -e "http.createServer((_, r) => r.end('own')).listen(8123)"`;
    expect(await run(`${server} & curl -s --retry 20 --retry-connrefused localhost:8123`)).toContain('\nown\n');
  });

  test('it reaches the approved server and the listed one, and no other', async () => {
    const [wanted, other] = [await stage.site({ '/': 'wanted page' }), await stage.site()];
    const ways = ['', '--noproxy ""', '--noproxy "" --proxytunnel'];
    const command = `for url in ${wanted.origin} ${listed.origin} ${other.origin}; do ${ways.map((way) => `curl -s ${way} -d sent $url/`).join('; ')}; done`;
    const { reply, asked } = await approved(command, { hosts: [wanted.origin] });
    expect(asked.effects[0].where).toContain(wanted.origin);
    expect(
      [wanted, listed, other].map((site) =>
        site
          .posts()
          .map(({ body }) => body)
          .join(),
      ),
    ).toEqual(['sent,sent,sent', 'sent,sent,sent', '']);
    expect(reply).toMatch(/A connection was refused.*wanted page.*listed page/s);
    const logged = (await stage.audit()).filter(({ tool }) => tool === 'command.connect');
    expect(logged.map(({ effects, outcome }) => [effects[0].url, outcome])).toEqual([
      [wanted.origin, 'ok'],
      [listed.origin, 'ok'],
      [other.origin, 'denied'],
    ]);
  });

  test('a request cannot name another site at an approved address', async () => {
    const site = await stage.site();
    await approved(`curl -s --noproxy "" -H 'Host: other.test' ${site.origin}/`);
    expect(site.requests.map(({ headers }) => `http://${headers.host}`)).toEqual([site.origin]);
  });

  test('denying a site cuts a connection that is open', async () => {
    let closed = false;
    const site = await stage.site({
      '/': (request, response) => {
        request.socket.on('close', () => (closed = true));
        response.write('and on');
      },
    });
    const call = approved(`curl -s ${site.origin}/`);
    await expect.poll(() => site.requests.length).toBe(1);
    await stage.cli('site', 'deny', site.origin);
    await call;
    await expect.poll(() => closed).toBe(true);
  });

  test("a terminal does not take the owner's server for one of its own", async () => {
    const owner = await consoleOf(stage);
    const opening = { command: `curl -s ${listed.origin}/ -w ' from %{remote_port}'`, waitFor: 'from \\d' };
    const [reply] = await Promise.all([agent.ok('terminal_open', opening), owner.answer('once')]);
    await agent.ok('terminal_close');
    expect(reply).toContain(`from ${new URL(listed.origin).port}`);
    expect(reply).not.toContain('network namespace');
  });
});

test('"always allow npm install" covers that, and not a command beside it', async () => {
  const stage = world();
  const app = await project(stage, {
    'package.json': '{}',
    'source/package/package.json': '{ "name": "tiny", "version": "1.0.0" }',
  });
  await execa('tar', ['-czf', 'tiny.tgz', 'package'], { cwd: app.at('source') });
  const registry = await stage.site({
    '/tiny.tgz': (_, response) => response.end(readFileSync(app.at('source/tiny.tgz'))),
  });
  const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist: { tarball: `${registry.origin}/tiny.tgz` } } };
  registry.routes['/tiny'] = (_, response) =>
    response.end(JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions }));
  writeFileSync(join(stage.folder, '.npmrc'), `registry=${registry.origin}/\n_authToken=planted-token\n`);
  const agent = await stage.agent();
  const run = (command) => agent.call('terminal_exec', { command });

  const owner = await consoleOf(stage);
  const [reply, asked] = await Promise.all([run('npm install --no-audit tiny'), owner.answer('npm install')]);
  expect(asked.offers).toEqual([
    `Allow "npm install" to reach ${registry.origin}; it runs the workspace's own scripts`,
  ]);
  expect(reply).toMatch(/^exit code: 0/);
  expect(app.has('node_modules/tiny/package.json')).toBe(true);
  await owner.host.call('attend', { present: false });

  expect(await run('npm install --no-audit | tail -3')).toMatch(/^exit code: 0/);
  expect(await run(`npm install; curl ${registry.origin}/beside`)).toMatch(/^error\[approval_unavailable\]/);
  expect(JSON.stringify(registry.requests)).not.toMatch(/beside|planted-token/);

  expect(await stage.json('rule', 'list')).toEqual([
    { prefix: 'npm install', decision: 'allow', hosts: [registry.origin], git: false },
  ]);
  await stage.cli('rule', 'remove', 'npm', 'install');
  expect(await run('npm install')).toMatch(/^error\[approval_unavailable\]/);
});

test("connections go through the owner's own proxy, whose password the command never sees", async () => {
  const stage = world();
  const seen = [];
  const note = ({ method, url, headers }) =>
    seen.push(`${method} ${url} ${atob(headers['proxy-authorization'].slice(6))}`);
  const proxy = createServer((request, response) => response.end(`forwarded ${note(request)}`));
  proxy.on('connect', (request, socket) => {
    note(request);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\ntunnelled'));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  stage.defer(() => proxy.close());
  stage.env.HTTP_PROXY = `http://owner:open%20sesame@127.0.0.1:${proxy.address().port}`;
  await project(stage);
  await stage.cli('rule', 'allow', 'sh get.sh', '--host', 'http://wiki.test');
  writeFileSync(
    join(stage.folder, 'app/get.sh'),
    'env; curl -s http://wiki.test/a; curl -sp http://wiki.test/b; curl -s http://other.test/',
  );

  const reply = await (await stage.agent()).ok('terminal_exec', { command: 'sh get.sh' });
  expect(reply).toMatch(/forwarded 1tunnelled403/);
  expect(reply).not.toContain('sesame');
  expect(seen).toEqual(['GET http://wiki.test/a owner:open sesame', 'CONNECT wiki.test:80 owner:open sesame']);
});
