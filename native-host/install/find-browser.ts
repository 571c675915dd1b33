import which from 'which';
import { Failure } from '../../protocol/errors.ts';
import type { Config } from '../policy/config.ts';

const candidates = [
  'chromium',
  'chromium-browser',
  'google-chrome-stable',
  'google-chrome',
  'microsoft-edge',
  'brave-browser',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge',
  '/Applications/Brave Browser.app/Contents/MacOS/Brave Browser',
];

export function findBrowser({ browser }: Config): string {
  for (const name of browser.path ? [browser.path] : candidates) {
    const path = which.sync(name, { nothrow: true });
    if (path) return path;
  }
  throw new Failure(
    'browser_unavailable',
    browser.path
      ? `No browser can be run at ${browser.path}, which the setting browser.path names.`
      : 'No browser was found on PATH. Install Chromium or Chrome, or name one in the setting browser.path.',
  );
}

export const hasDisplay = (): boolean =>
  process.platform === 'darwin' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
