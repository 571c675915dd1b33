import { clip } from '../../protocol/text.ts';
import { redactUrls } from '../output/redact.ts';

const limits = { text: 2000, items: 100, depth: 6 };

/** A bounded copy of `value` for the log, without `secrets` or anything shaped like a token. */
export function conceal(value: unknown, secrets: readonly string[], depth = 0): unknown {
  if (typeof value === 'string') {
    return secrets.includes(value) ? '[masked]' : clip(redactUrls(value.slice(0, limits.text * 2)), limits.text);
  }
  if (!(value instanceof Object)) return value;
  if (depth >= limits.depth) return '…';
  const inner = (item: unknown): unknown => conceal(item, secrets, depth + 1);
  if (Array.isArray(value)) return value.slice(0, limits.items).map(inner);
  // An effect's diff is a file's text, which is for the owner's eyes at the moment of approval alone.
  const entries = Object.entries(value)
    .filter(([key]) => key !== 'diff')
    .slice(0, limits.items);
  return Object.fromEntries(entries.map(([key, item]) => [clip(key, 100), inner(item)]));
}
