import { clip } from '../../../protocol/text.ts';
import { maskCards } from '../../base/cards.ts';
import { redactUrls } from '../../base/redact.ts';
import type { Effect } from '../../policy/effects.ts';

const limits = { text: 2000, items: 100, depth: 6 };
const mask = '[masked]';

/** The texts of a call that stay out of the log. One that is `typed` is kept only if its effects show it to be harmless. */
export function secretsOf(typed: readonly string[], effects: readonly Effect[]): string[] {
  const passages = effects.flatMap((effect) => (effect.kind === 'flow' && effect.passage) || []);
  const inputs = effects.filter((effect) => effect.kind === 'input');
  // A dialog does not say whether it asks for a password, nor does a file whether it holds one.
  const secret = inputs.filter(
    ({ secret, secretByName, action }) => secret || secretByName || action === 'answer' || passages.length > 0,
  );
  const unexplained = typed.filter((text) => !inputs.some((input) => input.text === text));
  return [...passages, ...secret.flatMap(({ text }) => text ?? []), ...unexplained];
}

/** A bounded copy of `value` for the log, without `secrets`, what `hide` removes, card numbers and tokens. */
export function conceal(value: unknown, secrets: readonly string[], hide = (text: string): string => text): unknown {
  const copy = (item: unknown, depth: number): unknown => {
    if ((typeof item === 'string' || typeof item === 'number') && secrets.includes(String(item))) return mask;
    if (typeof item === 'string') {
      return clip(maskCards(redactUrls(hide(item.slice(0, limits.text * 2))), mask), limits.text);
    }
    if (!(item instanceof Object)) return item;
    if (depth >= limits.depth) return '…';
    if (Array.isArray(item)) return item.slice(0, limits.items).map((inner) => copy(inner, depth + 1));
    // An effect's diff is a file's text, which is for the owner's eyes at the moment of approval alone.
    const entries = Object.entries(item)
      .filter(([key]) => key !== 'diff')
      .slice(0, limits.items);
    return Object.fromEntries(entries.map(([key, inner]) => [clip(key, 100), copy(inner, depth + 1)]));
  };
  return copy(value, 0);
}
