// Other names for the arguments of the page tools, as other browser tools have them.
import * as z from 'zod';

type Args = Record<string, unknown>;

const record = z.record(z.string(), z.unknown());

/** Gives each missing argument the first of its other spellings that is there. Models send null for "none". */
function renamed(args: Args, spellings: Record<string, string[]>): Args {
  const found = Object.entries(spellings).map(([name, others]) => [
    name,
    [name, ...others].map((each) => args[each]).find((value) => value !== undefined && value !== null),
  ]);
  return Object.fromEntries(Object.entries({ ...args, ...Object.fromEntries(found) }).filter(([, it]) => it !== null));
}

const target = ['ref', 'uid'];

export const spelt =
  (spellings: Record<string, string[]> = {}) =>
  (args: Args): Args =>
    renamed(args, { target, ...spellings });

export function respellForm({ fields, ...args }: Args): Args {
  const field = (each: unknown): Args => renamed(record.catch({}).parse(each), { target, value: ['text'] });
  return { ...args, fields: Array.isArray(fields) ? fields.map(field) : fields };
}

export const respellDrag = (args: Args): Args =>
  renamed(args, {
    startTarget: ['startRef', 'source', 'from', 'from_uid', 'start', 'target'],
    endTarget: ['endRef', 'to', 'to_uid', 'end', 'destination', ...(args.source ? ['target'] : [])],
    dx: ['deltaX'],
    dy: ['deltaY'],
  });

/** Other tools give a wait's limit in milliseconds. */
export function respellWait({ timeout, ...raw }: Args): Args {
  const time = typeof timeout === 'number' ? Math.min(timeout > 55 ? timeout / 1000 : timeout, 55) : undefined;
  return renamed({ time, ...raw }, { text: [], textGone: ['gone'], time: ['seconds', 'timeoutSeconds'] });
}

export function respellScroll(raw: Args): Args {
  const args = renamed(raw, { target, direction: ['to'], pixels: ['amount', 'distance', 'deltaY', 'dy', 'y'] });
  const across = args.deltaX || args.dx || args.x;
  if (across && !args.pixels) return { ...args, direction: 'right', pixels: across };
  return typeof args.direction === 'string' ? { ...args, direction: args.direction.trim().toLowerCase() } : args;
}
