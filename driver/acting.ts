// Looking at what an action would touch, and answering for the action afterwards.
import type { ElementInfo } from '../protocol/actions.ts';
import type { DriverContract, Outcome } from '../protocol/driver.ts';
import { Failure } from '../protocol/errors.ts';
import type { Params, Result } from '../protocol/rpc.ts';
import { untrusted } from '../protocol/untrusted.ts';
import { ActionRunner } from './action-runner.ts';
import { comeToRest, outcomeOf, requirePage } from './outcome.ts';
import type { Tab } from './tab.ts';

type Inspected = Result<DriverContract, 'inspect'>;

async function describeFocus(tab: Tab, signal: AbortSignal): Promise<ElementInfo> {
  const element =
    (await tab.call(tab.port.topFrame, 'describeFocus', {}, signal)) ??
    (await tab.call(await tab.unlessDialog(tab.frames.focused(), signal), 'describeFocus', {}, signal));
  if (!element) throw new Failure('changed', 'The focus keeps moving between frames. Name a target.');
  return element;
}

async function describe(
  tab: Tab,
  refs: string[],
  named: string[],
  signal: AbortSignal,
): Promise<Pick<Inspected, 'elements' | 'locators'>> {
  const asked = [...new Set(refs.map((ref) => tab.frameOf(ref)))].map((frame) => {
    const isHere = (ref: string): boolean => tab.frameOf(ref) === frame;
    const onWhite = frame === tab.port.topFrame;
    return tab.call(frame, 'examine', { refs: refs.filter(isHere), identify: named.filter(isHere), onWhite }, signal);
  });
  const answers = await Promise.all(asked);
  const byRef = new Map(answers.flatMap(({ elements }) => elements).map((element) => [element.ref, element]));
  return { elements: refs.flatMap((ref) => byRef.get(ref) ?? []), locators: answers.flatMap(({ found }) => found) };
}

/** `named` are the refs that the agent gave as such, for which a recipe would need locators. */
export async function inspect(
  tab: Tab,
  { refs, focused }: Params<DriverContract, 'inspect'>,
  signal: AbortSignal,
  named: string[],
): Promise<Inspected> {
  if (tab.navigating) await comeToRest(tab, signal);
  if (!tab.dialog) requirePage(tab);
  const seen = focused ? { elements: [await describeFocus(tab, signal)] } : await describe(tab, refs, named, signal);
  return { url: untrusted(tab.origin, tab.url), ...seen, dialog: tab.dialog };
}

type InTurn = (
  work: (tab: Tab, params: Params<DriverContract, 'act'>, signal: AbortSignal) => Promise<Outcome>,
) => (params: Params<DriverContract, 'act'>, signal: AbortSignal) => Promise<Outcome>;

/** Once input has gone out, a tab that closes or hangs is the action's result, and no reason to repeat it. */
export const act =
  (inTurn: InTurn): ReturnType<InTurn> =>
  async (params, caller) => {
    let runner: ActionRunner | undefined;
    const work = inTurn((tab, { action }, signal) => {
      const started = new ActionRunner(tab, signal);
      runner = started;
      return outcomeOf(
        tab,
        signal,
        () => started.perform(action),
        tab.documents,
        () => started.changes,
      );
    });
    try {
      return await work(params, caller);
    } catch (error) {
      if (!runner?.sent || !(error instanceof Failure)) throw error;
      if (error.code === 'no_page' && runner.tab.port.gone.aborted)
        return { shows: 'changes', content: [], caveat: 'tabClosed' };
      if (error.code !== 'timeout') throw error;
      const advice = 'The input was sent and may have had its effect, so look before you repeat it.';
      throw new Failure('timeout', `${error.message} ${advice}`, ...error.details);
    }
  };

/** What the tab shows once the work of the last action has ended, as after the owner lets a held request go. */
export function settle(tab: Tab, signal: AbortSignal): Promise<Outcome> {
  const quiet = async (): Promise<undefined> => {
    if (!tab.navigating) await tab.call(tab.port.topFrame, 'settle', {}, signal).catch(() => {});
  };
  return outcomeOf(tab, signal, quiet, tab.reported);
}

export async function answerDialog(
  tab: Tab,
  { accept, text, judged }: Params<DriverContract, 'answerDialog'>,
  signal: AbortSignal,
): Promise<Outcome> {
  const { dialog } = tab;
  if (JSON.stringify(dialog) !== JSON.stringify(judged))
    throw new Failure('changed', 'That dialog is no longer the open one, so nothing was answered.');
  return outcomeOf(tab, signal, async () => {
    await tab.answerDialog(accept, text ?? tab.promptDefault);
    await tab.changed.until(() => tab.dialog !== dialog, signal);
    if (accept && judged.type === 'beforeunload') await tab.expectNavigation(signal);
    else await tab.call(tab.port.topFrame, 'settle', {}, signal).catch(() => {});
    return undefined;
  });
}
