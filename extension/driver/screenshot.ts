import type { DriverContract } from '../../protocol/driver.ts';
import type { Params, Result } from '../../protocol/rpc.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import type { Tab } from './tab.ts';

export async function screenshot(
  tab: Tab,
  { format }: Params<DriverContract, 'screenshot'>,
  signal: AbortSignal,
): Promise<Result<DriverContract, 'screenshot'>> {
  const { data } = await tab.unlessDialog(
    tab.send('Page.captureScreenshot', { format, optimizeForSpeed: true }),
    signal,
  );
  return { data, url: untrusted(tab.origin, tab.url) };
}
