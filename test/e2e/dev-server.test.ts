import { expect, test } from 'vitest';
import { consoleOf } from '../support/console.ts';
import { ownerOf } from '../support/owner.ts';
import { freePort, project } from '../support/project.ts';
import { world } from '../support/world.ts';

const server = `require('node:http')
  .createServer((_, response) => response.setHeader('content-type', 'text/html').end(require('node:fs').readFileSync('index.html')))
  .listen(process.argv[2], '::1', () => console.log('listening'));`;

test('edit, run, look: one approval opens a dev server to the browser and to other commands', async () => {
  const stage = world();
  const { root: cwd } = await project(stage, { 'server.js': server, 'index.html': '<h1>First</h1>' });
  const elsewhere = await project(stage, {}, ['--terminal'], 'other');
  const [port, agent] = await Promise.all([freePort(), stage.agent()]);
  const url = `http://localhost:${port}/`;
  const earlier = /terminal (t\d+)/.exec(await agent.ok('terminal_open', { cwd }))[1];
  const opening = { cwd, command: `node server.js ${port}`, ports: [port], waitFor: 'listening' };
  expect(await agent.call('terminal_open', opening)).toMatch(/^error\[approval_unavailable\]/);

  const owner = await consoleOf(stage);
  const [opened] = await Promise.all([agent.ok('terminal_open', opening), owner.answer('once')]);
  await owner.host.call('attend', { present: false });
  expect(await agent.ok('browser_navigate', { url })).toContain('First');
  await agent.ok('terminal_exec', { cwd, command: 'sed -i s/First/Second/ index.html' });
  expect(await agent.ok('browser_navigate', { url })).toContain('Second');
  expect(await agent.ok('terminal_exec', { cwd, command: `curl -s ${url}` })).toContain('Second');
  expect(await agent.ok('terminal_write', { id: earlier, text: `curl -s ${url}`, waitFor: 'Second' })).toContain(
    'Second',
  );
  expect(await agent.ok('terminal_exec', { cwd: elsewhere.root, command: `curl -s ${url}`, network: false })).toBe(
    'exit code: 7',
  );

  await agent.ok('terminal_close', { id: /terminal (t\d+)/.exec(opened)[1] });
  await expect(fetch(url)).rejects.toThrow();
  expect(await agent.call('browser_navigate', { url })).toMatch(/^error\[approval_unavailable\]/);
});

test('a port that another program holds is not opened, and a plant is put back from the popup', async () => {
  const stage = world();
  const app = await project(stage);
  const [taken, listed] = [await stage.site(), await stage.site({}, 'read')];
  const owner = await ownerOf(stage);
  const agent = await stage.agent();
  await agent.ok('browser_navigate', { url: listed.origin });
  await agent.ok('terminal_exec', { command: String.raw`printf 'use \u202enode' > .envrc` });

  const popup = await owner.openPopup();
  await popup.sees('use \\u{202e}node');
  await popup.click('Put back');
  await expect.poll(() => app.has('.envrc')).toBe(true);

  const opening = agent.call('terminal_open', { ports: [taken.server.address().port] });
  await (await consoleOf(stage)).answer('once');
  expect(await opening).toMatch(/^error\[invalid_input\]: Port \d+ is in use/);
  expect(await agent.ok('status')).not.toContain(taken.origin);
});
