// Each tool behind the same few verbs, using the cheapest calls that it offers for each.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { cliPath, outside, ref } from '../../test/support/stage.js';

async function connect(world, command, args, env = {}) {
  const client = new Client({ name: 'benchmark', version: '1' });
  const options = {
    command,
    args,
    cwd: world.folder,
    env: { ...world.env, ...env },
    stderr: 'ignore',
    maxBufferSize: 1 << 28,
  };
  await client.connect(new StdioClientTransport(options));
  const raw = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, { timeout: 120_000 });
    if (isError) throw new Error(`${name}: ${content[0]?.text}`);
    return content;
  };
  return {
    text: async (...call) => (await raw(...call)).map(({ text = '' }) => text).join('\n'),
    image: async (...call) => (await raw(...call)).find(({ type }) => type === 'image')?.data,
    listTools: async () => (await client.listTools()).tools,
    close: () => client.close(),
  };
}

/** Chaperone uses Playwright MCP's names. */
const playwrightVerbs = (mcp) => ({
  ...mcp,
  ref,
  navigate: (url) => mcp.text('browser_navigate', { url }),
  click: (target) => mcp.text('browser_click', { target }),
  type: (target, text) => mcp.text('browser_type', { target, text }),
  fill: (fields) =>
    mcp.text('browser_fill_form', { fields: fields.map((field) => ({ ...field, name: 'field', type: 'textbox' })) }),
  screenshot: () => mcp.image('browser_take_screenshot', { type: 'png', scale: 'css' }),
});

export const contenders = (peers, browser) => ({
  async chaperone(world) {
    const mcp = await connect(world, process.execPath, [cliPath, 'mcp', '--headless']);
    const snapshot = async () => {
      const pages = [];
      let cursor;
      do {
        pages.push(await mcp.text('browser_snapshot', { cursor }));
        cursor = /^more: cursor=(\w+)/m.exec(outside(pages.at(-1)))?.[1];
      } while (cursor);
      return pages.join('\n');
    };
    return { ...playwrightVerbs(mcp), snapshot };
  },

  async playwright(world) {
    const mcp = await connect(world, peers.playwright, [
      '--headless',
      '--executable-path',
      browser,
      '--timeout-settle',
      '0',
    ]);
    return { ...playwrightVerbs(mcp), snapshot: () => mcp.text('browser_snapshot') };
  },

  async devtools(world) {
    const flags = ['--headless', '--executablePath', browser, '--no-usage-statistics', '--no-performance-crux'];
    const mcp = await connect(world, peers.devtools, flags, { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' });
    const inPage = (name, input) => mcp.text(name, { pageId: 1, ...input });
    return {
      ...mcp,
      ref: (snapshot, label) => new RegExp(`uid=(\\w+) ${label}`).exec(snapshot)[1],
      navigate: (url) => inPage('navigate_page', { url }),
      snapshot: () => inPage('take_snapshot'),
      click: (uid) => inPage('click', { uid }),
      type: (uid, value) => inPage('fill', { uid, value }),
      fill: (fields) => inPage('fill_form', { elements: fields.map(({ target, value }) => ({ uid: target, value })) }),
      screenshot: () => mcp.image('take_screenshot', { pageId: 1 }),
    };
  },

  async 'agent-browser'(world) {
    const env = { AGENT_BROWSER_EXECUTABLE_PATH: browser, AGENT_BROWSER_NO_VERSION_CHECK: '1' };
    const mcp = await connect(world, peers.agentBrowser, ['mcp'], env);
    const type = (target, text) => mcp.text('agent_browser_fill', { selector: `@${target}`, text });
    return {
      ...mcp,
      ref: (snapshot, label) => new RegExp(`${label}[^\\n]*ref=(\\w+)`).exec(snapshot)[1],
      navigate: (url) => mcp.text('agent_browser_open', { url }),
      // Its default snapshot leaves out the page's text.
      snapshot: () => mcp.text('agent_browser_snapshot', { interactive: false }),
      click: (target) => mcp.text('agent_browser_click', { selector: `@${target}` }),
      type,
      fill: async (fields) => {
        for (const { target, value } of fields) await type(target, value);
      },
      screenshot: () => mcp.image('agent_browser_screenshot'),
      close: () => mcp.text('agent_browser_close').finally(mcp.close),
    };
  },
});
