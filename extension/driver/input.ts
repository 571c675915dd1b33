// Real input: every event here reaches the page with `isTrusted` set.
import { throwIfAborted } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Untrusted } from '../../protocol/untrusted.ts';
import { DocumentGone } from './frames.ts';
import { parseChord } from './keys.ts';
import type { Tab } from './tab.ts';

const clickTries = 3;

export async function pressKey(tab: Tab, typed: string, signal: AbortSignal): Promise<void> {
  const { text, ...chord } = parseChord(typed);
  throwIfAborted(signal);
  const down = tab.send('Input.dispatchKeyEvent', { type: text ? 'keyDown' : 'rawKeyDown', ...chord, text });
  const up = tab.send('Input.dispatchKeyEvent', { type: 'keyUp', ...chord });
  await tab.unlessDialog(Promise.all([down, up]), signal);
}

export async function click(
  tab: Tab,
  { ref, count, button }: { ref: string; count: number; button: 'left' | 'right' | 'middle' },
  signal: AbortSignal,
): Promise<void> {
  const frame = tab.frameOf(ref);
  for (let tries = 0; tries < clickTries; tries++) {
    const point = await tab.call(frame, 'aim', { ref }, signal);
    throwIfAborted(signal);
    const events = [tab.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point })];
    for (let clickCount = 1; clickCount <= count; clickCount++) {
      for (const type of ['mousePressed', 'mouseReleased'] as const) {
        events.push(tab.send('Input.dispatchMouseEvent', { type, ...point, button, clickCount }));
      }
    }
    await tab.unlessDialog(Promise.all(events), signal);
    if (tab.navigating) return;
    // Only a click that landed can have taken the document away.
    const landed = await tab.call(frame, 'landed', {}, signal).catch((error: unknown) => {
      if (error instanceof DocumentGone) return true;
      throw error;
    });
    if (landed) return;
  }
  throw new Failure('covered', `Something moved over ${ref} each time the pointer reached it. Nothing was clicked.`);
}

/** Sets one field. Returns what it holds afterwards, if that is not `value`. */
export async function fill(tab: Tab, ref: string, value: string, signal: AbortSignal): Promise<Untrusted | undefined> {
  const frame = tab.frameOf(ref);
  const next = await tab.call(frame, 'prepareField', { ref, value }, signal);
  throwIfAborted(signal);
  if (next === 'click') await click(tab, { ref, count: 1, button: 'left' }, signal);
  if (next === 'insert' && value === '') await pressKey(tab, 'Delete', signal);
  if (next === 'insert' && value !== '') await tab.unlessDialog(tab.send('Input.insertText', { text: value }), signal);
  return (await tab.call(frame, 'readBack', { ref, value }, signal)) ?? undefined;
}
