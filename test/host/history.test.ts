import { appendFileSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { Terminal } from '@xterm/headless';
import { expect, onTestFinished, test } from 'vitest';
import { homeAt, prepareHome } from '../../native-host/base/home.ts';
import { HistoryFeed } from '../../native-host/frontends/history/feed.ts';
import { auditFile, segmentFiles } from '../../native-host/kernel/audit/files.ts';
import { AuditLog } from '../../native-host/kernel/audit/log.ts';
import { readSince } from '../../native-host/kernel/audit/since.ts';
import { consoleOf } from '../support/console.ts';
import { eventually } from '../support/owner.ts';
import { folderWith } from '../support/workspace.js';
import { cliPath, ref, world } from '../support/world.ts';

const markup = '<img src=x onerror=alert(1)>';

test('the report tells what was sent, changed, run and refused, after the host has gone', async () => {
  const w = world();
  const app = folderWith(join(w.folder, 'app'), { 'old.txt': 'old\n' });
  await w.cli('workspace', 'add', app.root, '--write', '--terminal');
  const site = await w.site(
    {
      '/': '<title>Orders</title><form method=post action=/order><label>Note <input name=note></label><button>Send</button></form>',
    },
    'act',
  );
  const agent = await w.agent();
  const page = await agent.ok('browser_navigate', { url: site.origin });
  await agent.ok('browser_type', { target: ref(page, 'textbox "Note"'), text: `Tea ${markup}` });
  await agent.ok('browser_click', { target: ref(page, 'Send') });
  await agent.ok('fs_write', { path: 'new\u202e\u009b.txt', content: `<script>1</script>\n` });
  for (let count = 0; count < 3; count++) await agent.ok('fs_read', { path: 'old.txt' });
  await agent.ok('terminal_exec', { command: 'rm old.txt' });
  await agent.ok('terminal_exec', { command: 'exit 1' });
  await agent.call('fs_read', { path: join(w.folder, 'outside') });
  const [{ id }] = await w.json('agent', 'list');
  await agent.client.close();
  await w.cli('stop');

  const text = await w.cli('report', '--since', ' 1 Hour', '--agent', `#${id}`);
  const expected = [
    `Sent POST ${site.origin}/order`,
    'Tea <img',
    'new\\u{202e}\\u{9b}.txt',
    'Ran `rm old.txt`, exit 0',
    'removed old.txt',
    'Ran `exit 1`, exit 1',
    'Tried to read',
    'Clicked "Send" on Orders',
    '3 file reads',
  ];
  const places = expected.map((part) => text.indexOf(part));
  expect(places, text).not.toContain(-1);
  expect(places, text).toEqual(places.toSorted((a, b) => a - b));

  const json = await w.cli('report', '--json');
  expect(json).toContain('new\\u202e\\u009b.txt');
  expect(await w.cli('audit', 'tail', '--json')).not.toMatch(/[\u202e\u009b]/);
  const [written] = JSON.parse(json).agents[0].groups.changed.rows;
  expect(written.changes).toMatchObject([
    { state: 'undoable', files: [{ path: 'new\u202e\u009b.txt', change: 'added' }] },
  ]);

  const file = join(w.folder, 'report.html');
  await w.cli('report', '--html', file);
  const html = readFileSync(file, 'utf8');
  expect(html).toContain('+&lt;script>1');
  expect(html).toContain('-old');
  expect(html).not.toMatch(/<(?:script|img|link|a)\b/);

  await w.cli('undo', '--confirm');
  expect(await w.cli('report')).toMatch(/removed old.txt\s+\(undone\)/);
  expect((await w.run('report', '--since', 'lately')).stderr).toContain('such as 30m');
  expect((await w.run('report', '--agent', 'nobody')).exitCode).toBe(1);
});

test('a request that only follows up on a form shares its row, and any other has its own', async () => {
  const w = world();
  const page = `<title>Issue</title><input aria-label=Note><button onclick="save()">Save</button>
    <button onclick="close2()">Close</button><form method=post action=/find><input name=q aria-label=Query><button>Find</button></form><script>
    const post = (path, fields) => fetch(path, { method: 'POST', body: new URLSearchParams(fields) });
    const note = () => document.querySelector('input').value;
    const save = () => post('/save', { note: note() }).then(() => post('/-/go', { redirect: '/issues/4' }));
    const close2 = () => post('/issues/1', { state: 'closed' }).then(() => post('/issues/2', { state: 'closed' }));
    </script>`;
  const site = await w.site({ '/': page }, 'act');
  const agent = await w.agent();
  await agent.ok('browser_navigate', { url: site.origin });
  await agent.ok('browser_type', { target: 'textbox "Note"', text: 'Tea for two' });
  for (const [index, name] of ['Save', 'Close'].entries()) {
    await agent.ok('browser_click', { target: `button "${name}"` });
    await expect.poll(() => site.posts()).toHaveLength(index * 2 + 2);
    const { activity } = (await (await consoleOf(w)).state()).agents[0];
    expect(JSON.stringify(activity)).toContain(index === 0 ? '/save' : '/issues/2');
    expect(JSON.stringify(activity)).not.toContain('/-/go');
  }
  await agent.ok('browser_type', { target: 'textbox "Query"', text: 'tea', submit: true });
  const text = await w.cli('report');
  expect(text.match(/(?<=Sent POST http:[^ ]+:\d+)\/\S*/g), text).toEqual(['/save', '/issues/1', '/issues/2', '/find']);
  expect(text).toMatch(/Note: Tea for two\n +then POST \/-\/go with redirect=\/issues\/4\n/);
  expect(text).toContain('│ state=closed');
  expect(text).toContain('Typed "tea" into "Query", with Enter, on Issue');
});

test('permits and recipes are told in sentences', async () => {
  const w = world();
  const site = await w.site({}, 'read');
  const agent = await w.agent();
  const sites = (level) => [{ site: site.origin, level }];
  await agent.ok('permit_request', { task: 'Tidy the wiki', sites: sites('read') });
  await agent.call('permit_request', { task: 'Post\u202e', sites: sites('act') });
  await agent.call('permit_request', { task: 'Done', sites: [] });
  await agent.ok('browser_navigate', { url: site.origin });
  for (const _ of ['new', 'replaced']) await agent.call('recipe_save', { name: 'wiki' });
  const owner = await consoleOf(w);
  await Promise.all([agent.ok('recipe_save', { name: 'wiki' }), owner.answer('once')]);
  await Promise.all([agent.ok('permit_request', { task: 'Done', sites: [] }), owner.answer('once')]);
  await owner.host.call('removeRecipe', { name: 'wiki' });
  const text = await w.cli('report');
  for (const said of [
    `Took a permit for "Tidy the wiki" at ${site.origin} (read)\n`,
    `Tried to take a permit for "Post\\u{202e}" at ${site.origin} (act) (nobody was there to ask)`,
    'Tried to leave its permit (nobody was there to ask)',
    'Left its permit (you allowed it)',
    'Saved the recipe "wiki"\n',
    'Tried to replace the recipe "wiki" (nobody was there to ask)',
    'Replaced the recipe "wiki" (you allowed it)',
    'Removed the recipe "wiki"',
  ]) {
    expect(text).toContain(said);
  }
});

test('an undo that failed is not told as done, and long lists and texts are folded', async () => {
  const w = world();
  const home = homeAt(w.home);
  prepareHome(home);
  const log = new AuditLog(home);
  const files = Array.from({ length: 30 }, (_, index) => ({ path: `${index}.js`, change: 'added' }));
  const args = { checkpoint: 'c1', workspace: '/app', label: 'make', files, more: 0 };
  log.append({ client: 'coder #1', tool: 'files.change', args, outcome: 'ok' });
  log.append({ client: 'owner', tool: 'owner.undo', args: { id: 'c1', mode: 'restore' }, outcome: 'changed' });
  log.append({ client: 'owner', tool: 'config.change', args: { changes: Array(50).fill('a: 1 → 2') }, outcome: 'ok' });
  const text = await w.cli('report');
  expect(text).toContain('Tried to undo a change to files (failed: changed)');
  expect(text).not.toMatch(/undone|Undid/);
  const file = join(w.folder, 'report.html');
  await w.cli('report', '--html', file);
  expect(readFileSync(file, 'utf8')).toMatch(/<summary>22 more files<.*<summary>50 lines</);
});

test('the text has the latest rows of a long history, and JSON all of them', async () => {
  const w = world();
  const home = homeAt(w.home);
  prepareHome(home);
  const log = new AuditLog(home);
  for (let index = 1; index <= 100; index++) {
    const effects = [{ kind: 'fileWrite', path: `/app/${index}.js` }];
    log.append({ client: 'coder #1', tool: 'fs_write', effects, outcome: 'ok' });
  }
  expect(await w.cli('report')).toMatch(/60 earlier ones.*\n.*\/61\.js[\s\S]*\/100\.js/);
  expect((await w.json('report')).agents[0].groups.changed.rows).toHaveLength(100);
});

test('records are read from a moment on, across segments', async () => {
  const home = homeAt(world().home);
  prepareHome(home);
  const log = new AuditLog(home, 200_000);
  const add = (count) =>
    Array.from({ length: count }, () => log.append({ client: 'a', tool: 'status', outcome: 'ok' }));
  add(2500);
  const before = Date.now();
  await expect.poll(Date.now).toBeGreaterThan(before);
  const since = new Date();
  const wanted = add(2500);
  const found = [];
  await readSince(home, since, { add: ({ seq }) => found.push(seq), addGap: (gap) => found.push(gap) });
  expect(found).toEqual(wanted);
});

test('reports and the history say where the record has a gap', async () => {
  const w = world();
  const home = homeAt(w.home);
  prepareHome(home);
  const log = new AuditLog(home, 2000);
  const add = (count) => {
    for (let index = 0; index < count; index++) log.append({ client: 'coder #1', tool: 'status', outcome: 'ok' });
  };
  const feed = new HistoryFeed(home);
  const gaps = async (from = new HistoryFeed(home)) =>
    (await from.read(1, () => [])).gaps.rows.map(({ sentence }) => sentence[0]);
  add(30);
  appendFileSync(auditFile(home), '{"v":1,"seq":31,"ti');
  expect(await gaps(feed)).toEqual([]);
  expect(await w.cli('report')).not.toContain('Gaps');

  appendFileSync(auditFile(home), '\n');
  expect(await gaps(feed)).toEqual(['1 line at the end of the log cannot be read']);
  add(1);
  log.noteLoss('the copy of the head was missing');
  add(2);
  const known = [
    '1 line before this time cannot be read',
    'The host found that earlier records were cut off or rewritten',
  ];
  expect([await gaps(feed), await gaps(feed)]).toEqual([known, known]);

  const [, second] = segmentFiles(home);
  const lost = readFileSync(second, 'utf8').split('\n').length - 1;
  rmSync(second);
  writeFileSync(auditFile(home), readFileSync(auditFile(home), 'utf8').replace(/.*\n$/, ''));
  const all = [`${lost} records before this time are missing`, ...known, '1 record at the end of the log is missing'];
  expect(await gaps()).toEqual(all);
  const file = join(w.folder, 'report.html');
  await w.cli('report', '--html', file);
  for (const shown of [await w.cli('report', '--agent', 'coder'), readFileSync(file, 'utf8')]) {
    for (const said of ['Gaps in the record (4)', ...all, 'chaperone audit verify']) expect(shown).toContain(said);
  }

  rmSync(home.audit, { recursive: true });
  expect(await w.cli('report')).toMatch(
    /34 records at the end of the log are missing[\s\S]*Nothing that an agent did is on record/,
  );
});

test('a file that cannot be written or read is named with the cause, and a report follows no symlink', async () => {
  const w = world();
  await w.cli('site', 'allow', 'example.com');
  const at = (name) => join(w.folder, name);
  writeFileSync(at('mine'), 'mine');
  symlinkSync(at('mine'), at('link.html'));
  for (const [cause, ...args] of [
    [`The folder ${at('no')} does not exist.`, 'report', '--html', at('no/a.html')],
    [`${w.folder} is a folder, not a file.`, 'report', '--html', w.folder],
    ['names a folder', 'report', '--html', `${at('new')}/`],
    ['has a file where a folder should be', 'report', '--html', at('mine/a.html')],
    ['is a symlink', 'report', '--html', at('link.html')],
    ['data home', 'report', '--html', join(w.home, 'config.json')],
    [`The folder ${at('no')} does not exist.`, 'debug-bundle', at('no/a.tar.gz')],
    ['is a folder, not a file.', 'policy', 'replay', w.folder],
  ]) {
    expect(await w.run(...args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(cause) });
  }
  expect(readFileSync(at('mine'), 'utf8')).toBe('mine');
});

test("a command's secrets are in no report, and the log has the command whole", async () => {
  const w = world();
  await w.cli('workspace', 'add', folderWith(join(w.folder, 'app'), {}).root, '--write', '--terminal');
  const agent = await w.agent();
  const command = `touch made; TOKEN=hunter2 true ${'--verbose '.repeat(20)} --password hunter2`;
  await agent.ok('terminal_exec', { command });
  const file = join(w.folder, 'report.html');
  await w.cli('report', '--html', file);
  const views = [['report'], ['report', '--json'], ['audit', 'tail'], ['undo', '--list']];
  for (const shown of [readFileSync(file, 'utf8'), ...(await Promise.all(views.map((args) => w.cli(...args))))]) {
    expect(shown).toContain('TOKEN=[REDACTED] true');
    expect(shown).not.toContain('hunter2');
  }
  expect(await w.cli('audit', 'tail', '--json')).toContain(command);
});

test("the page's diffs show permissions, symlinks and line ends, and no password from settings", async () => {
  const w = world();
  const app = folderWith(join(w.folder, 'app'), { run: 'x\n', dos: 'x\r\n' });
  await w.cli('workspace', 'add', app.root, '--write', '--terminal');
  const agent = await w.agent();
  await agent.ok('terminal_exec', { command: 'chmod 755 run; ln -s run link; echo x > dos' });
  await agent.ok('fs_write', { path: 'db.yml', content: 'db:\n  user: ada\n  password: hunter2\n' });
  await agent.ok('fs_write', { path: 'db.ts', content: "let token: string;\nopen('pg://ada:hunter3@db');\n" });
  const file = join(w.folder, 'report.html');
  await w.cli('report', '--html', file);
  const html = readFileSync(file, 'utf8');
  const parts = ['permissions 644 → 755', '+symlink to run', 'only line ends', 'user: ada', 'let token: string;'];
  for (const part of parts) expect(html).toContain(part);
  expect(html).not.toContain('hunter');
});

test('what is typed into a field with the name of a secret is in neither the log nor a report', async () => {
  const w = world();
  const fields =
    '<input name=api_key aria-label=Key><input aria-label="Access token"><input name=note aria-label=Note>';
  const site = await w.site({ '/': `<form method=post>${fields}<button>Save</button></form>` }, 'act');
  const agent = await w.agent();
  await agent.ok('browser_navigate', { url: site.origin });
  await agent.ok('browser_fill_form', { fields: [{ target: 'textbox "Access token"', value: 'hunter2' }] });
  await agent.ok('browser_type', { target: 'textbox "Note"', text: 'Tea' });
  await agent.ok('browser_type', { target: 'textbox "Key"', text: 'hunter3', submit: true });
  expect(site.posts()[0].body).toBe('api_key=hunter3&note=Tea');
  expect(JSON.stringify(await w.audit())).not.toContain('hunter');
  expect(await w.cli('report')).toMatch(/Typed "Tea" into "Note".*\n.*Typed a secret into "Key", with Enter/);
});

test("a change made while two agents' commands ran is not put down to either alone", async () => {
  const w = world();
  const app = folderWith(join(w.folder, 'app'), {});
  await w.cli('workspace', 'add', app.root, '--write', '--terminal');
  const [one, other] = [await w.agent(), await w.agent()];
  const waiting = one.ok('terminal_exec', { command: 'touch begun; until [ -e made ]; do sleep 0.1; done' });
  await expect.poll(() => existsSync(app.at('begun'))).toBe(true);
  await Promise.all([waiting, other.ok('terminal_exec', { command: 'touch made' })]);
  await other.ok('terminal_exec', { command: 'touch alone' });
  const rows = (await w.json('report')).agents.flatMap(({ groups }) => groups.changed.rows);
  const notesOn = (name) =>
    rows
      .filter(({ changes }) => changes.some(({ files }) => files.some(({ path }) => path === name)))
      .map(({ note }) => note);
  expect(notesOn('made')).toEqual(Array(2).fill(expect.stringContaining("another agent's command")));
  expect(notesOn('alone')).toEqual([undefined]);
});

test("calls that never began, and the owner's own steps, are told in full sentences", async () => {
  const w = world();
  await w.cli('workspace', 'add', folderWith(join(w.folder, 'app'), {}).root, '--write', '--terminal');
  for (let count = 0; count < 5; count++) await w.cli('site', 'allow', `${'long'.repeat(9)}${count}.example`);
  const agent = await w.agent();
  await agent.ok('terminal_exec', { command: 'touch made' });
  await w.cli('undo', '--confirm');
  const [{ id }] = await w.json('agent', 'list');
  await w.cli('agent', 'pause', id);
  await agent.call('terminal_exec', { command: 'true' });
  const owner = await consoleOf(w);
  for (const paused of [true, false]) await owner.host.call('setPaused', { paused });
  await w.cli('agent', 'stop', id);
  await agent.call('browser_click', { target: 'button "Send"' });
  const text = await w.cli('report');
  expect(text).toContain('Tried to run a command (refused while paused)');
  expect(text).toContain('Tried to click on a page (refused, as you had ended the agent)');
  expect(text).toContain('Undid the changes of `touch made`');
  expect(text).toMatch(/Paused all agents\n.*Resumed all agents/);
  expect(await w.cli('report', '--json')).toContain('long4.example');
});

test('the notify command gets a waiting request on stdin, from outside every workspace, and cannot answer', async () => {
  const w = world();
  const out = join(w.folder, 'told');
  const app = folderWith(join(w.folder, 'app'), {});
  writeFileSync(join(app.root, 'cat'), `#!/bin/sh\ntouch ${out}.planted`, { mode: 0o755 });
  w.env.PATH = `${app.root}:${w.env.PATH}`;
  await w.cli('workspace', 'add', app.root, '--write');
  await w.cli('config', 'set', 'approvals.waitSeconds', '0');
  await w.cli('config', 'set', 'approvals.notifyCommand', `pwd > ${out}.cwd; cat >> ${out}; echo y`);
  const site = await w.site();
  const agent = await w.agent();
  const url = `${site.origin}/?$(id)`;
  expect(await agent.call('browser_navigate', { url })).toMatch(/^error\[approval_pending\]/);
  const told = await eventually(() => JSON.parse(readFileSync(out, 'utf8')));
  expect(told).toMatchObject({ kind: 'approval', risk: 'high', effects: [{ where: url }] });
  expect(readFileSync(`${out}.cwd`, 'utf8')).toBe('/\n');
  expect(existsSync(`${out}.planted`)).toBe(false);
  expect((await w.json('status')).approvals).toMatchObject([{ id: told.id }]);

  // A new command waits for the owner, and one that agents could rewrite is never run.
  await w.cli('config', 'set', 'approvals.notifyCommand', `sh ${app.root}/cat`);
  const owner = await consoleOf(w);
  await owner.host.call('settleWidening', { id: (await owner.state()).widening.id, accept: true });
  await agent.call('browser_navigate', { url: `${site.origin}/again` });
  await expect.poll(() => w.hostLog()).toContain('agents can write to its script');
  expect(existsSync(`${out}.planted`)).toBe(false);
});

test.each([
  ['3,000 lines', '\necho more'.repeat(3000)],
  ['one long line', '; echo 広い'.repeat(5000)],
])('a command of %s leaves its start on the screen of the console', async (_, rest) => {
  const w = world();
  await w.cli('workspace', 'add', folderWith(join(w.folder, 'app'), {}).root, '--write', '--terminal');
  const size = { cols: 80, rows: 24 };
  const pty = spawn(process.execPath, [cliPath, 'start', '--headless'], { ...size, env: w.env });
  onTestFinished(() => pty.kill());
  const terminal = new Terminal({ ...size, allowProposedApi: true });
  pty.onData((data) => terminal.write(data));
  const screen = () => {
    const { active } = terminal.buffer;
    return Array.from({ length: size.rows }, (_, row) =>
      active.getLine(active.baseY + row).translateToString(true),
    ).join('\n');
  };
  await expect.poll(screen).toContain('Requests appear here');
  const agent = await w.agent();
  const call = agent.call('terminal_exec', { command: `echo START\u001b[2J${rest}`, unsandboxed: true });
  await expect.poll(screen).toContain('View what is not shown');
  const [, number] = /^\[(\d+)\] /m.exec(screen());
  expect(screen()).toContain('echo START\\u{1b}[2J');
  pty.write(`${number} v\r`);
  await expect.poll(screen).toContain('Type the same again');
  expect(screen()).toContain('echo START');
  pty.write(`${number} n\r`);
  expect(await call).toMatch(/^error\[approval_denied\]/);
});
