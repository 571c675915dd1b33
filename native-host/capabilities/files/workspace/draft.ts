// Works out a file's new bytes and the diffs that show them. Nothing here touches the disk.
import { Failure } from '../../../../protocol/errors.ts';
import { sizeText } from '../../../../protocol/text.ts';
import { redact } from '../../../base/redact.ts';
import { diffText } from './diff.ts';
import { type Edit, edited, rewritten } from './edit.ts';
import { decode, encode, isBinary, maxTextBytes } from './text.ts';

export interface Order {
  old: Uint8Array | undefined;
  /** Whether `old` holds a value that this agent's replies hide. */
  holdsHidden: boolean;
  /** The whole new content, or an edit. */
  change: string | Edit;
  /** Whether the agent is to get a diff too. */
  shows: boolean;
}

export interface Draft {
  bytes: Uint8Array;
  /** For the owner. */
  diff: string;
  /** For the agent. */
  shown: string;
  replacements: number;
  isSame: boolean;
  wasText: boolean;
  /** The old file had bytes that are not text in its encoding, as a Latin-1 file has. */
  wasOtherEncoding: boolean;
}

export function draftOf({ old: given, holdsHidden, change, shows }: Order): Draft {
  const oldBytes = given && Buffer.from(given.buffer, given.byteOffset, given.length);
  const old = oldBytes && !isBinary(oldBytes) ? { ...decode(oldBytes), holdsHidden } : undefined;
  const apply = (): ReturnType<typeof edited> => {
    if (typeof change === 'string') return { file: rewritten(old, change), count: 0 };
    if (!old) throw new Failure('invalid_input', 'This is a binary file, not text.');
    return edited(old, change);
  };
  const { file, count } = apply();
  const bytes = encode(file);
  if (bytes.length > maxTextBytes) {
    const [size, limit] = [sizeText(bytes.length), sizeText(maxTextBytes)];
    throw new Failure('limit', `The file would have ${size}, and the limit is ${limit}.`);
  }
  const before = old?.text ?? '';
  return {
    bytes,
    diff: diffText(before, file.text),
    // Both sides are redacted first, since a hunk can cut a key in two.
    shown: shows ? diffText(redact(before), redact(file.text), 2) : '',
    replacements: count,
    isSame: file.text === old?.text,
    wasText: old !== undefined,
    wasOtherEncoding: old?.exact === false && old.encoding === 'utf-8',
  };
}
