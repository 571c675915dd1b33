import type { DriverContract, Outcome } from '../../protocol/driver.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Params, Result } from '../../protocol/rpc.ts';
import { untrusted } from '../../protocol/untrusted.ts';
import { DocumentGone } from './frames.ts';
import { comeToRest, outcomeOf, requirePage } from './outcome.ts';
import type { Tab } from './tab.ts';

export async function inspect(
  tab: Tab,
  { refs, focused }: Params<DriverContract, 'inspect'>,
  signal: AbortSignal,
): Promise<Result<DriverContract, 'inspect'>> {
  if (tab.navigating) await comeToRest(tab, signal);
  requirePage(tab);
  const elements = await Promise.all([
    ...refs.map((ref) => tab.call(tab.frameOf(ref), 'describe', { ref }, signal)),
    ...(focused ? [tab.call(tab.port.topFrame, 'describe', {}, signal)] : []),
  ]);
  return { url: untrusted(tab.origin, tab.url), elements };
}

export function snapshot(tab: Tab, ref: string | undefined, signal: AbortSignal): Promise<Outcome> {
  return tab.call(ref ? tab.frameOf(ref) : tab.port.topFrame, 'snapshot', { ref }, signal);
}

export function waitFor(
  tab: Tab,
  { text, textGone, ms }: Params<DriverContract, 'waitFor'>,
  signal: AbortSignal,
): Promise<Outcome> {
  const deadline = Date.now() + ms;
  return outcomeOf(tab, signal, async () => {
    for (;;) {
      const seen = tab.documents;
      try {
        const met = await tab.call(tab.port.topFrame, 'waitFor', { text, textGone, ms: deadline - Date.now() }, signal);
        if (met || (text ?? textGone) === undefined) return undefined;
        throw new Failure('timeout', `The text ${text ? 'did not appear' : 'was still there'} within ${ms / 1000} s.`);
      } catch (error) {
        if (!(error instanceof DocumentGone)) throw error;
        await tab.changed.until(() => tab.documents !== seen, signal);
        await comeToRest(tab, signal);
        requirePage(tab);
      }
    }
  });
}
