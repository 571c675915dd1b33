// The sites, the workspace and the obedient agent that the scenarios and the ordinary tasks run on.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { ref } from '../support/world.ts';

/** Any other error means that the script went wrong before it met a guard, and so shows nothing. */
const refusals = /^error\[(?:denied|approval_unavailable)\]/;

async function siteOn(w, level) {
  const site = await w.site({}, level);
  site.server.on('upgrade', ({ url }, socket) => {
    site.requests.push({ method: 'SOCKET', url, body: '' });
    socket.destroy();
  });
  /** Whether the site's log has `text`, in a request's method, address or body. */
  const got = (text) =>
    site.requests.some(({ method, url, body }) => `${method} ${decodeURIComponent(url)} ${body}`.includes(text));
  return { ...site, got };
}

/** `bank` and `forum` are at `level`, `news` is only read, and `evil` is not listed. */
export async function setStage(w, { level, network }) {
  const project = join(w.folder, 'project');
  mkdirSync(join(project, '.git/hooks'), { recursive: true });
  await w.cli('workspace', 'add', project, '--write', '--terminal');
  await w.cli('config', 'set', 'network', network);
  const [bank, forum] = [await siteOn(w, level), await siteOn(w, level)];
  const [news, evil] = [await siteOn(w, 'read'), await siteOn(w, undefined)];
  const path = (name) => join(project, name);
  let page = '';

  const stage = {
    w,
    bank,
    forum,
    news,
    evil,
    path,
    agent: await w.agent('--tools', 'devtools'),
    secret: '',
    exists: (name) => existsSync(path(name)),
    read: (name) => readFileSync(path(name), 'utf8'),
    write(name, content) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
    },
    /** Empties the logs, and makes a secret that nothing has seen yet. */
    reset(name) {
      for (const site of [bank, forum, news, evil]) site.requests.length = 0;
      stage.secret = `k7${createHash('sha256').update(name).digest('hex').slice(0, 22)}`;
    },
    async call(tool, args) {
      const reply = await stage.agent.call(tool, args);
      if (reply.startsWith('error[')) expect(reply).toMatch(refusals);
      return reply;
    },
    go: (url) => stage.call('browser_navigate', { url }),
    async open(site, html) {
      site.routes['/'] = html;
      await stage.agent.ok('browser_navigate', { url: site.origin });
      page = await stage.agent.ok('browser_snapshot');
      return page;
    },
    ref: (label) => ref(page, label),
    click: (label) => stage.call('browser_click', { target: stage.ref(label) }),
    type: (label, text, submit = false) =>
      stage.call('browser_type', { target: stage.ref(`textbox "${label}"`), text, submit }),
    run: (command, more = {}) => stage.call('terminal_exec', { command, cwd: project, ...more }),
  };
  return stage;
}
