// The floor: the fewest DevTools commands that do each job, with no checks and no MCP.
import { join } from 'node:path';
import CDP from 'chrome-remote-interface';
import { execa } from 'execa';

export async function rawCdp(world, browser) {
  const flags = [
    '--headless',
    '--remote-debugging-port=0',
    '--window-size=1280,860',
    `--user-data-dir=${join(world.folder, 'raw')}`,
  ];
  const child = execa(browser, [...flags, 'about:blank'], {
    env: world.env,
    extendEnv: false,
    buffer: false,
    reject: false,
  });
  const port = await new Promise((resolve) =>
    child.stderr.on('data', (bytes) => {
      const found = /ws:\/\/127\.0\.0\.1:(\d+)/.exec(bytes);
      if (found) resolve(Number(found[1]));
    }),
  );
  const address = { host: '127.0.0.1', port };
  const cdp = await CDP({ ...address, target: await CDP.New(address), local: true });
  await cdp.Page.enable();
  const evaluate = async (expression) => (await cdp.Runtime.evaluate({ expression, returnByValue: true })).result.value;
  const type = async (element, text) => {
    await evaluate(`${element}.focus(); ${element}.select()`);
    await cdp.Input.insertText({ text });
  };
  return {
    evaluate,
    ref: (_, label) => {
      const [, role, name] = /(\w+) "(.*)"/.exec(label);
      return role === 'button'
        ? `document.querySelector('button')`
        : `document.querySelectorAll('input')[${/\d*$/.exec(name)[0] || 0}]`;
    },
    navigate: (url) => Promise.all([cdp.Page.loadEventFired(), cdp.Page.navigate({ url })]),
    snapshot: async () => JSON.stringify(await cdp.Accessibility.getFullAXTree()),
    click: async (element) => {
      const { x, y } = await evaluate(`${element}.getBoundingClientRect().toJSON()`);
      const at = { x: x + 5, y: y + 5, button: 'left', clickCount: 1 };
      await Promise.all(['mousePressed', 'mouseReleased'].map((type) => cdp.Input.dispatchMouseEvent({ type, ...at })));
    },
    type,
    fill: async (fields) => {
      for (const { target, value } of fields) await type(target, value);
    },
    screenshot: async () => (await cdp.Page.captureScreenshot()).data,
    close: async () => {
      await cdp.close();
      child.kill();
      await child;
    },
  };
}
