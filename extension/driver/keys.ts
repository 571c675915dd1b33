import { Failure } from '../../protocol/errors.ts';

/** CDP's bits for the modifier keys. */
const modifierBits = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

const namedKeys: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Shift: 16,
  Control: 17,
  Alt: 18,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Insert: 45,
  Delete: 46,
  Meta: 91,
  ContextMenu: 93,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};

const aliases = new Map(
  Object.entries({
    ctrl: 'Control',
    controlormeta: 'Control',
    cmd: 'Meta',
    command: 'Meta',
    option: 'Alt',
    esc: 'Escape',
    return: 'Enter',
    del: 'Delete',
    up: 'ArrowUp',
    down: 'ArrowDown',
    left: 'ArrowLeft',
    right: 'ArrowRight',
    space: ' ',
    ...Object.fromEntries(Object.keys(namedKeys).map((key) => [key.toLowerCase(), key])),
  }),
);

export interface Chord {
  key: string;
  code: string;
  windowsVirtualKeyCode: number;
  modifiers: number;
  /** What the key types, if anything. */
  text?: string;
}

const canonical = (name: string): string => aliases.get(name.trim().toLowerCase()) ?? (name.trim() || name);

/** Reads `Enter`, `a` or `Control+Shift+k`, in any letter case. */
export function parseChord(typed: string): Chord {
  const names = typed.split(/\+(?=.)/).map(canonical);
  const key = names.pop() ?? '';
  let modifiers = 0;
  for (const name of names) {
    const bit = Object.entries(modifierBits).find(([modifier]) => modifier === name)?.[1];
    if (!bit) throw new Failure('invalid_input', 'key: a modifier is one of Control, Shift, Alt and Meta.');
    modifiers |= bit;
  }
  const types = (modifiers & ~modifierBits.Shift) === 0;
  const named = Object.hasOwn(namedKeys, key) ? namedKeys[key] : undefined;
  if (named)
    return { key, code: key, windowsVirtualKeyCode: named, modifiers, ...(key === 'Enter' && types && { text: '\r' }) };
  if ([...key].length !== 1)
    throw new Failure('invalid_input', 'key: expected one character, or a name such as Enter.');
  const upper = key.toUpperCase();
  const code = /^[A-Z]$/.test(upper) ? `Key${upper}` : /^\d$/.test(key) ? `Digit${key}` : key === ' ' ? 'Space' : '';
  const shown = modifiers & modifierBits.Shift ? upper : types ? key : key.toLowerCase();
  return {
    key: shown,
    code,
    windowsVirtualKeyCode: code ? upper.charCodeAt(0) : 0,
    modifiers,
    ...(types && { text: shown }),
  };
}

export const isPaste = ({ code, modifiers }: Chord): boolean =>
  (code === 'KeyV' && (modifiers & (modifierBits.Control | modifierBits.Meta)) !== 0) ||
  (code === 'Insert' && (modifiers & modifierBits.Shift) !== 0);
