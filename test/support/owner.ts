// The owner, in the real popup and panel. The product has no hook for this: the test names as its browser a script that starts
// Chromium with a DevTools port as well, and drives them through that.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import CDP from 'chrome-remote-interface';
import { vi } from 'vitest';
import identity from '../../manifests/extension.json';
import { findBrowser } from '../../native-host/capabilities/browser/launch/find-browser.ts';
import { defaultConfig } from '../../native-host/policy/config.ts';

export const popupUrl = `chrome-extension://${identity.id}/popup.html`;

export const panelUrl = `chrome-extension://${identity.id}/sidepanel.html`;

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

/** Call before the host starts. The browser must be running by the time the owner looks. */
export async function ownerOf(world) {
  const script = join(world.folder, 'browser.sh');
  // What is typed into the address bar would otherwise go to a search engine.
  const offline = "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE *localhost'";
  const command = `exec '${findBrowser(defaultConfig())}' --remote-debugging-port=0 ${offline} "$@"`;
  writeFileSync(script, `#!/bin/sh\n${command}\n`, { mode: 0o700 });
  await world.cli('config', 'set', 'browser.path', script);

  const port = () => Number(readFileSync(join(world.home, 'profile/DevToolsActivePort'), 'utf8').split('\n')[0]);
  const targets = () => CDP.List({ host: '127.0.0.1', port: port() });
  const attach = (test) =>
    eventually(async () => {
      const target = (await targets()).find(test);
      if (!target) throw new Error('No such target yet.');
      const cdp = await CDP({ target: target.webSocketDebuggerUrl, local: true });
      world.defer(() => cdp.close());
      const evaluate = async (expression) => {
        const { result, exceptionDetails } = await cdp.send('Runtime.evaluate', {
          expression,
          awaitPromise: true,
          returnByValue: true,
        });
        if (exceptionDetails) throw new Error(exceptionDetails.exception?.description);
        return result.value;
      };
      return { cdp, evaluate, id: target.id };
    });
  const worker = () => attach(({ type, url }) => type === 'service_worker' && url.includes(identity.id));

  async function openPopup() {
    const { evaluate: inWorker, cdp: workerCdp } = await worker();
    await eventually(() =>
      inWorker(`chrome.windows.getLastFocused().then(async ({ id }) => {
        await chrome.windows.update(id, { focused: true });
        await chrome.action.openPopup({ windowId: id });
      })`),
    );
    await workerCdp.close();
    return screenAt(popupUrl);
  }

  /** Opens the panel as the owner does, from the popup. */
  async function openPanel() {
    const popup = await openPopup();
    // The popup closes, perhaps before it has answered.
    await popup.click('Open panel').catch(() => {});
    return screenAt(panelUrl);
  }

  async function screenAt(address) {
    const page = await attach(({ url }) => url === address);
    const text = () => page.evaluate('document.body?.innerText ?? ""');
    const sees = (wanted) =>
      eventually(async () => {
        const shown = await text();
        if (!shown.includes(wanted)) throw new Error(`The screen does not show ${wanted}:\n${shown}`);
        return shown;
      });
    /** Clicks, with real input, the first enabled button whose text contains `label`. */
    const click = async (label) => {
      const point = await eventually(() =>
        page.evaluate(`(() => {
          const button = [...document.querySelectorAll('button, summary')].find((each) =>
            each.checkVisibility() && !each.disabled && each.ariaDisabled !== 'true' && each.textContent.includes(${JSON.stringify(label)}));
          button.scrollIntoView({ block: 'center' });
          const { x, y, width, height } = button.getBoundingClientRect();
          const point = { x: x + width / 2, y: y + height / 2 };
          if (!button.contains(document.elementFromPoint(point.x, point.y))) throw new Error('not in view yet');
          return point;
        })()`),
      );
      for (const type of ['mousePressed', 'mouseReleased']) {
        await page.cdp.send('Input.dispatchMouseEvent', { type, ...point, button: 'left', clickCount: 1 });
      }
    };
    await sees('Chaperone');
    return { ...page, text, sees, click };
  }

  async function browser() {
    const { webSocketDebuggerUrl } = await CDP.Version({ host: '127.0.0.1', port: port() });
    const cdp = await CDP({ target: webSocketDebuggerUrl, local: true });
    world.defer(() => cdp.close());
    return cdp;
  }

  return { browser, targets, attach, worker, openPopup, openPanel, screenAt };
}
