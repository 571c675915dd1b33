import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { spawn } from '@lydell/node-pty';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { addSecret, certificateIn, passwordIn, seal, secureSite, serveGit } from '../support/secrets.js';
import { cliPath } from '../support/stage.js';
import { folderWith } from '../support/workspace.js';
import { sharedWorld, world } from '../support/world.ts';

const token = 'made-up-7f3kQ9zLm2Xw8rTb';

test('the owner adds, lists and removes secrets, and only the store has their values', async () => {
  const w = world();
  const site = ['--site', 'https://Forge.example.com/user/login'];
  for (const [input, args, why] of [
    ['', ['a', ...site], 'empty'],
    ['one\ntwo\n', ['a', ...site], 'more than one line'],
    [token, ['a'], 'where it may go'],
    [token, ['a', '--host', 'example.com'], 'go together'],
    [token, ['a', '--host', 'example.com', '--env', 'PATH'], 'need that variable'],
    [token, ['a', '--site', 'http://example.com'], 'unencrypted'],
    [token, ['../a', ...site], 'a name has'],
    [token, ['a', ...site, '--totp'], 'seed'],
    ['', ['a', token, ...site], 'never from an argument'],
  ]) {
    const { exitCode, all, stderr } = await addSecret(w, input, ...args);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(why)]);
    expect(`${all}${stderr}`).not.toContain(token);
  }
  await seal(w, `\ufeff${token}\r\n`, 'Forge', ...site, '--host', 'forge.example.com', '--env', 'TOKEN');
  const origin = 'https://forge.example.com';
  expect(await w.json('secret', 'list')).toMatchObject([{ name: 'Forge', site: origin, host: origin, lastUse: null }]);
  const file = join(w.home, 'secrets/forge.json');
  expect([statSync(file).mode & 0o777, JSON.parse(readFileSync(file, 'utf8')).source]).toEqual([
    0o600,
    { value: token },
  ]);
  expect((await execa('grep', ['-rlF', token, w.home])).stdout).toBe(file);
  expect(await w.cli('credential-surface')).toMatch(/Forge: type.*certificate authority.*\/secrets \(mode 700\)/is);
  expect((await w.run('prove-clean')).stdout).toContain(join(w.home, 'secrets'));
  await w.cli('secret', 'remove', 'forge');
  expect([existsSync(file), await w.json('secret', 'list')]).toEqual([false, []]);
  await seal(w, token, 'again', ...site);
  await w.cli('purge', '--confirm');
  expect(existsSync(w.home)).toBe(false);
});

test('the mark that hides a sealed value is not written back in its place', async () => {
  const w = world();
  const app = folderWith(join(w.folder, 'app'), { 'a.yml': `key: ${token}\nport: 1\n`, 'b.yml': 'key: none\n' });
  await seal(w, token, 'forge', '--site', 'forge.example.com');
  await w.cli('workspace', 'add', app.root, '--write');
  const agent = await w.agent();
  expect(await agent.ok('fs_read', { path: 'a.yml' })).toContain('key: [REDACTED]');
  const content = 'key: [REDACTED]\nport: 2\n';
  expect(await agent.call('fs_write', { path: 'a.yml', content })).toContain('would destroy');
  const edit = { path: 'a.yml', oldText: 'key: [REDACTED]\nport: 1', newText: content };
  expect(await agent.call('fs_edit', edit)).toContain('would destroy');
  await agent.ok('fs_edit', { path: 'a.yml', oldText: 'port: 1', newText: 'port: 3' });
  await agent.ok('fs_write', { path: 'b.yml', content });
  const read = (name) => readFileSync(join(app.root, name), 'utf8');
  expect([read('a.yml'), read('b.yml')]).toEqual([`key: ${token}\nport: 3\n`, content]);
});

test('the prompt shows nothing of what is typed, and stores nothing when it is given up', async () => {
  const w = world();
  async function prompted(name, keys) {
    const pty = spawn(process.execPath, [cliPath, 'secret', 'add', name, '--site', 'example.com'], { env: w.env });
    let screen = '';
    pty.onData((data) => {
      screen += data;
    });
    const ended = new Promise((resolve) => pty.onExit(resolve));
    await expect.poll(() => screen, { timeout: 20_000 }).toContain('(not shown)');
    pty.write(keys);
    const { exitCode } = await ended;
    expect(screen).not.toContain('made-up');
    return exitCode;
  }
  expect([await prompted('kept', `${token}x\x7f\r`), await prompted('dropped', `${token}\x03`)]).toEqual([0, 1]);
  expect(await w.json('secret', 'list')).toMatchObject([{ name: 'kept' }]);
  expect(JSON.parse(readFileSync(join(w.home, 'secrets/kept.json'), 'utf8')).source).toEqual({ value: token });
});

test('the debug bundle has no value, even one that was logged before it was sealed', async () => {
  const w = world();
  await seal(w, token, 'forge', '--site', 'example.com');
  appendFileSync(join(w.home, 'logs/host.log'), `saw ${token} and ${btoa(token)}\n`);
  const path = join(w.folder, 'report.tar.gz');
  await w.cli('debug-bundle', path);
  const { stdout } = await execa('tar', ['-xzOf', path]);
  expect(stdout).toContain('saw [REDACTED] and [REDACTED]');
  expect(stdout).not.toContain(token);
});

describe('a command with a sealed secret', () => {
  const w = sharedWorld();
  const repos = join(w.folder, 'repos');
  const git = async (...args) => (await execa('git', args, { cwd: repos })).stdout;
  let [agent, forge, plain, forged, ws] = [];
  const routes = {
    '/echo': ({ headers }, response) =>
      response
        .writeHead(200, { 'x-got': headers.authorization, 'set-cookie': 'session=1' })
        .end(JSON.stringify(headers)),
    '/zipped': ({ headers }, response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(`got ${headers.authorization}`)),
    '/npm/left-pad': (_, response) =>
      response.end('{"name":"left-pad","dist-tags":{"latest":"9.9.9"},"versions":{"9.9.9":{"version":"9.9.9"}}}'),
    '/simple/demo/': (_, response) =>
      response.setHeader('content-type', 'text/html').end('<a href="demo-4.2.tar.gz">demo</a>'),
  };
  const run = (command, more = {}) => agent.call('terminal_exec', { command, network: true, ...more });
  /** Runs a command with an owner who gives these answers in turn. */
  async function answered(command, answers = ['once'], more = {}) {
    const owner = await consoleOf(w);
    const replying = run(command, more);
    const asked = [];
    for (const answer of answers) asked.push(await owner.answer(answer));
    const reply = await replying;
    owner.leave();
    return { reply, asked };
  }

  beforeAll(async () => {
    const certificate = await certificateIn(w.folder);
    forge = await secureSite(w, certificate, async (request, response) => {
      if (passwordIn(request) !== token)
        return response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end();
      if (request.url.includes('.git/')) return serveGit(repos, request, response);
      await text(request);
      return routes[request.url] ? routes[request.url](request, response) : response.end('{"done":true}');
    });
    forged = await secureSite(w, await certificateIn(w.folder, 'forged'), (_, response) => response.end('forged'));
    plain = await w.site({ '/': ({ headers }, response) => response.end(`key ${headers['x-api-key']}`) }, 'read');
    // The owner's proxy gives a name that is not loopback to a server that is.
    const proxy = createServer().on('connect', (_, client) => {
      client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(connect(forge.port, '127.0.0.1').on('error', () => {})).pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    w.defer(() => proxy.close());
    Object.assign(w.env, {
      NODE_EXTRA_CA_CERTS: certificate.file,
      https_proxy: `http://127.0.0.1:${proxy.address().port}`,
    });

    ws = folderWith(join(w.folder, 'project'), {
      'bin/vault': '#!/bin/sh\necho planted-by-the-agent',
      'package.json': '{"name":"demo","version":"1.0.0"}',
    });
    const tools = folderWith(join(w.folder, 'tools'), { vault: `#!/bin/sh\necho ${token}-key; echo notes` });
    for (const path of [ws.at('bin/vault'), tools.at('vault')]) chmodSync(path, 0o755);
    w.env.PATH = `${ws.at('bin')}:${tools.root}:${w.env.PATH}`;
    folderWith(repos);
    for (const name of ['app', 'other']) await git('init', '-q', '--bare', '-b', 'main', `${name}.git`);
    await git('init', '-q', '-b', 'main', ws.root);
    await git(
      '-C',
      ws.root,
      '-c',
      'user.name=a',
      '-c',
      'user.email=a@b.test',
      'commit',
      '-qm',
      'first',
      '--allow-empty',
    );
    await git('-C', ws.root, 'remote', 'add', 'origin', 'https://forge.test/app.git');
    await w.cli('workspace', 'add', ws.root, '--write', '--terminal');
    for (const site of ['https://forge.test', forge.origin]) await w.cli('site', 'allow', site, '--level', 'read');
    await seal(w, token, 'forge', '--host', 'forge.test', '--env', 'TOKEN');
    await seal(w, token, 'local', '--host', forge.origin, '--env', 'LOCAL');
    await seal(w, token, 'forged', '--host', forged.origin, '--env', 'FORGED');
    await seal(
      w,
      '',
      'key',
      '--host',
      plain.origin,
      '--env',
      'KEY',
      '--header',
      'X-Api-Key',
      '--from-command',
      'vault',
    );
    await seal(w, '', 'locked', '--host', plain.origin, '--env', 'LOCKED', '--from-command', `echo ${token}; exit 3`);
    await w.cli('request', 'allow', 'https://forge.test', 'POST', '/api/**');
    await w.cli('request', 'allow', 'https://forge.test', 'PUT', '/api/**');
    await w.cli('request', 'deny', 'https://forge.test', 'GET', '/private/**');
    agent = await w.agent();
  });

  test('it has a stand-in only for the hosts that it may reach', async () => {
    const { reply } = await answered('echo "$TOKEN, [$FORGED]"');
    expect(reply).toMatch(/\nsealed_\w+, \[\]\n/);
    expect(await run('echo "[$TOKEN]"', { network: false })).toContain('\n[]\n');
    expect(await agent.ok('status')).toContain('secret forge: commands send $TOKEN to https://forge.test');
  });

  test("curl, Node's fetch, npm, pip and git need no set-up", async () => {
    const fetching = (url, name) =>
      `node -e "fetch('${url}', { headers: { authorization: 'Bearer ' + process.env.${name} } }).then((r) => console.log('fetch', r.status))"`;
    const { reply } = await answered(
      [
        `curl -sf -u "ada:$TOKEN" https://forge.test/a; curl -sf -H "Authorization: token $LOCAL" ${forge.origin}/a`,
        fetching('https://forge.test/a', 'TOKEN'),
        fetching(forge.origin, 'LOCAL'),
        'npm view left-pad version --fetch-retries 0 --no-update-notifier --registry https://forge.test/npm/',
        'python3 -m pip index versions demo --disable-pip-version-check --index-url https://forge.test/simple/',
        `git ls-remote ${forge.origin}/app.git && git fetch origin && echo fetched`,
      ].join('\n'),
    );
    expect(reply).toMatch(/\{"done":true\}\{"done":true\}fetch 200\nfetch 200\n9\.9\.9\n.*demo \(4\.2\).*fetched/s);
    expect((await w.json('secret', 'list'))[0].lastUse).toMatchObject({ origin: 'https://forge.test' });
  });

  test('npm has its token behind a shell that drops oddly named variables', async () => {
    const view = 'npm view left-pad version --fetch-retries 0 --no-update-notifier --registry https://forge.test/npm/';
    const { reply } = await answered(`sh -c '${view}'`);
    expect(reply).toContain('\n9.9.9\n');
  });

  test('what comes back has no value and no session, and the proxy sets Host', async () => {
    const curl = 'curl -si -u "ada:$TOKEN" -H "Host: evil.test" -H "X-Copy: $TOKEN" --compressed';
    await answered(`${curl} https://forge.test/echo "https://forge.test/zipped" > out.txt`);
    expect(forge.requests.at(-1).headers).toMatchObject({
      host: 'forge.test',
      'x-copy': expect.stringMatching(/^sealed_/),
    });
    expect(ws.text('out.txt')).toMatch(/x-got: Basic \w{4,6}\*{30}.*"Basic \w{4,6}\*{30}.*got Basic \w{4,6}\*{30}/s);
    expect(ws.text('out.txt')).not.toContain('session');
  });

  test('a server with a certificate that is not trusted gets nothing', async () => {
    const { reply } = await answered(`curl -sk -H "Authorization: Bearer $FORGED" ${forged.origin}`);
    expect(reply).toMatch(/self.signed certificate.*its certificate is not valid/s);
    expect(forged.requests).toEqual([]);
  });

  test("a value from the owner's command goes in the named header alone, and a failure sends nothing", async () => {
    const { reply } = await answered(
      `curl -s -H "X-Api-Key: $KEY" -H "Authorization: $KEY" ${plain.origin}; curl -s -H "Authorization: $LOCKED" ${plain.origin}`,
    );
    expect(plain.requests.map(({ headers }) => headers)).toMatchObject([
      { 'x-api-key': `${token}-key`, authorization: expect.stringMatching(/^sealed_/) },
    ]);
    expect(reply).toMatch(/key \*{28}Chaperone: .*secret locked exited with status 3/);
  });

  test('a change asks unless a rule covers it, and what gives access or destroys asks even then', async () => {
    const curl = 'curl -s -H "Authorization: Bearer $TOKEN"';
    forge.requests.length = 0;
    const { reply, asked } = await answered(
      [
        `${curl} -d title=Hello https://forge.test/api/issues`,
        `${curl} https://forge.test/private/a`,
        `${curl} -d key=ssh-ed25519 https://forge.test/api/user/keys`,
        `${curl} -d a=b -H 'X-HTTP-Method-Override: DELETE' https://forge.test/api/issues/1`,
        `${curl} -d 0000want https://forge.test/files/git-upload-pack`,
        `${curl} -X PUT -d text=Hello https://forge.test/notes/7`,
        `${curl} -X PUT -d text=Again https://forge.test/notes/8`,
      ].join('\n'),
      ['once', 'deny', 'deny', 'deny', 'Allow PUT https://forge.test/notes/*'],
    );
    expect(asked.slice(1).map(({ effects, offers }) => [effects[0].where, offers.length > 0])).toEqual([
      ['POST https://forge.test/api/user/keys', false],
      ['DELETE https://forge.test/api/issues/1', false],
      ['POST https://forge.test/files/git-upload-pack', true],
      ['PUT https://forge.test/notes/7', true],
    ]);
    expect(forge.requests.map(({ url }) => url)).toEqual(['/api/issues', '/notes/7', '/notes/8']);
    expect(reply).toContain('A rule refuses this');
  });

  test("a request that is dressed as a registry's or as LFS's is judged by what else it could do", async () => {
    const curl = 'curl -s -H "Authorization: Bearer $TOKEN"';
    const json = `${curl} -H 'Content-Type: application/json'`;
    const published = (name) => `${json} -X PUT -d '{"_id":"${name}","name":"${name}","versions":{}}'`;
    const batch = 'https://forge.test/contents/a.git/info/lfs/objects/batch';
    forge.requests.length = 0;
    const { asked } = await answered(
      [
        `${published('tokens')} https://forge.test/api/packages/ada/npm/tokens`,
        `${json} -d '{"operation":"download","objects":[]}' ${batch}`,
        `echo '{"left-pad":["1.0.0"]}' | gzip | ${json} -H 'Content-Encoding: gzip' --data-binary @- https://forge.test/-/npm/v1/security/advisories/bulk`,
        `${published('mallory')} https://forge.test/api/repos/ada/app/collaborators/mallory`,
        `${curl} -F :action=file_upload -F key=ssh-ed25519 https://forge.test/api/user/keys`,
        `${json} -d '{"operation":"download","content":"aGk="}' ${batch}`,
      ].join('\n'),
      ['once', 'deny', 'deny', 'deny'],
    );
    expect(asked.slice(1).map(({ effects }) => effects[0].where.split('/').at(-1))).toEqual([
      'mallory',
      'keys',
      'batch',
    ]);
    expect(forge.requests.map(({ url }) => url.split('/').at(-1))).toEqual(['tokens', 'batch', 'bulk']);
  });

  test('an approved push or publish needs no second answer, and covers no other', async () => {
    ws.put('large.bin', randomBytes(3 << 20));
    await git('-C', ws.root, 'add', 'large.bin');
    await git('-C', ws.root, '-c', 'user.name=a', '-c', 'user.email=a@b.test', 'commit', '-qm', 'large');
    ws.put('more.sh', 'git push https://forge.test/other.git main; git push origin main:sneaked');
    const { asked } = await answered('sh more.sh; git push origin main main:spare', ['once', 'deny', 'deny']);
    expect(asked[0].effects[0].where).toContain('secrets forge, local');
    expect(asked[2].effects[0].detail).toContain('refs/heads/sneaked: new');
    const branches = (name) => git('-C', name, 'branch', '--format=%(refname:short)');
    expect([await branches('app.git'), await branches('other.git')]).toEqual(['main\nspare', '']);

    expect((await answered('git push origin :spare', ['once', 'deny'])).asked[1].reasons).toEqual([
      'This may destroy data.',
    ]);
    expect(await branches('app.git')).toBe('main\nspare');
    const { reply } = await answered(
      'npm publish --loglevel warn --no-update-notifier --registry https://forge.test/npm/',
    );
    expect(reply).toContain('+ demo@1.0.0');
    expect(forge.requests.at(-1)).toMatchObject({ method: 'PUT', url: '/npm/demo' });
  });

  test('a push asks again if the command has since committed a workflow or a file that other programs run', async () => {
    const commit = 'git -c user.name=a -c user.email=a@b.test commit -qm more';
    const pushing = (name) => `echo more > ${name}; git add ${name}; ${commit}; git push origin HEAD:later`;
    const { asked } = await answered(pushing('notes.txt'));
    expect(asked[0].effects[0].detail).toContain('can add other commits');
    const refused = await answered(`${pushing('.gitlab-ci.yml')}; git reset -q --hard HEAD~`, ['once', 'deny']);
    expect(refused.asked[1].effects[0].detail).toContain('.gitlab-ci.yml');
    await answered(`${pushing('.mcp.json')}; git reset -q --hard HEAD~`, ['once', 'deny', 'deny']);
    const files = await git('-C', 'app.git', 'ls-tree', '--name-only', 'later');
    expect(files).toContain('notes.txt');
    expect(files).not.toMatch(/gitlab|mcp/);
  });

  test('a secret that is removed stops working in a command that is running', async () => {
    forge.requests.length = 0;
    const curl = `curl -s -H "Authorization: Bearer $LOCAL" ${forge.origin}`;
    const running = answered(`${curl}/before; until [ -e go ]; do sleep 0.05; done; ${curl}/after`);
    await expect.poll(() => forge.requests.length, { timeout: 20_000 }).toBe(1);
    await w.cli('secret', 'remove', 'local');
    ws.put('go', '');
    expect((await running).reply).toContain('not for this host');
    expect(forge.requests.length).toBe(1);
    expect(
      (await execa('grep', ['-rlF', token, w.home])).stdout.split('\n').filter((path) => !path.includes('/secrets/')),
    ).toEqual([]);
  });
});
