// What a file's text becomes. Nothing here touches the disk.
import { Failure } from '../../../../protocol/errors.ts';
import { sizeText } from '../../../../protocol/text.ts';
import { redactedMark, secretSpans } from '../../../base/redact.ts';
import { lineEndOf, maxTextBytes, type TextFile, withLineEnd } from './text.ts';

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean | undefined;
}

export interface OldFile extends TextFile {
  /** It holds a value that replies hide, though not by its shape. */
  holdsHidden?: boolean;
}

const holdsSecret = ({ text, holdsHidden }: OldFile): boolean => holdsHidden || secretSpans(text).length > 0;
const withoutBom = (text: string): string => text.replace(/^\ufeff/, '');
const marksIn = (text: string): number => text.split(redactedMark).length - 1;

const placeholderFailure = (): Failure =>
  new Failure(
    'invalid_input',
    `${redactedMark} stands for a secret in this file, and writing it back would destroy the secret. ` +
      'Nothing was changed. Use fs_edit on text that does not include it.',
  );

function keepSecrets(old: OldFile, after: string): string {
  if (marksIn(after) > marksIn(old.text) && holdsSecret(old)) throw placeholderFailure();
  return after;
}

/** New content in the old file's encoding and, unless it brings line ends of its own, with the old file's. */
export function rewritten(old: OldFile | undefined, content: string): TextFile {
  if (!old) return { text: content, encoding: 'utf-8', bom: false, exact: true };
  if (!old.exact && content.includes('\ufffd')) {
    throw new Failure('invalid_input', 'The file is not valid UTF-8, and writing \ufffd back would destroy its bytes.');
  }
  const text = content.includes('\r') ? content : withLineEnd(content, lineEndOf(old.text));
  return { ...old, bom: old.bom || content.startsWith('\ufeff'), text: keepSecrets(old, withoutBom(text)) };
}

/** Every start of `needle`, overlapping or not, in linear time. `indexOf` is quadratic on repetitive text. */
function occurrences(text: string, needle: string): number[] {
  const borders = new Int32Array(needle.length);
  const extend = (matched: number, code: number): number => {
    let length = matched;
    while (length > 0 && needle.charCodeAt(length) !== code) length = borders[length - 1] ?? 0;
    return needle.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let at = 1; at < needle.length; at++) borders[at] = extend(borders[at - 1] ?? 0, needle.charCodeAt(at));
  const starts: number[] = [];
  for (let at = 0, matched = 0; at < text.length; at++) {
    matched = extend(matched, text.charCodeAt(at));
    if (matched === needle.length) starts.push(at + 1 - matched);
  }
  return starts;
}

/** A match that cuts into a secret would spell it out, and is none. */
function startsOf(text: string, needle: string): number[] {
  const starts = occurrences(text, needle);
  if (starts.length === 0) return starts;
  const inSecret = new Uint8Array(text.length + 1);
  for (const [start, end] of secretSpans(text)) inSecret.fill(1, start + 1, end);
  return starts.filter((at) => !inSecret[at] && !inSecret[at + needle.length]);
}

function missFailure(text: string, oldText: string): Failure {
  const squeezed = (words: string): string => words.replace(/\s+/g, '');
  const hint =
    startsOf(squeezed(text), squeezed(oldText) || ' ').length > 0
      ? 'There is text that differs from it only in spaces, tabs or line breaks.'
      : 'Read the file again and copy the text exactly.';
  return new Failure('invalid_input', `oldText occurs 0 times in the file. Nothing was changed. ${hint}`);
}

/** Matches whatever the line ends are, and leaves every byte outside the matches as it was. */
export function edited(old: OldFile, { oldText, newText, replaceAll }: Edit): { file: TextFile; count: number } {
  if (!old.exact) {
    const encoding = old.encoding.toUpperCase();
    throw new Failure('invalid_input', `The file is not valid ${encoding}, and editing would damage its other bytes.`);
  }
  const plain = withLineEnd(old.text, '\n');
  const typed = withLineEnd(withoutBom(oldText), '\n');
  if (!typed) throw new Failure('invalid_input', 'oldText is empty. Use fs_write to set the whole file.');
  const forms = [...new Set([typed, typed.normalize('NFC'), typed.normalize('NFD')])];
  const found = forms
    .map((form) => ({ needle: form, starts: startsOf(plain, form) }))
    .find((it) => it.starts.length > 0);
  if (!found) throw typed.includes(redactedMark) && holdsSecret(old) ? placeholderFailure() : missFailure(plain, typed);
  const { needle, starts } = found;
  if (starts.length > 1 && !replaceAll) {
    const advice = 'Add the text around it, or set replaceAll.';
    throw new Failure('invalid_input', `oldText occurs ${starts.length} times. Nothing was changed. ${advice}`);
  }

  const replacement = withLineEnd(withoutBom(newText), lineEndOf(old.text));
  // Two cursors move together: one in the text with LF line ends, one in the text as it is.
  let [inPlain, inOld] = [0, 0];
  const advanceTo = (target: number): string => {
    const from = inOld;
    for (; inPlain < target; inPlain++) inOld += old.text.startsWith('\r\n', inOld) ? 2 : 1;
    return old.text.slice(from, inOld);
  };
  const kept: string[] = [];
  for (const start of starts) {
    if (start < inPlain) continue;
    kept.push(advanceTo(start));
    advanceTo(start + needle.length);
  }
  if (kept.length * replacement.length > maxTextBytes) {
    throw new Failure('limit', `The replacements alone would be over the limit of ${sizeText(maxTextBytes)}.`);
  }
  const text = [...kept, old.text.slice(inOld)].join(replacement);
  return { file: { ...old, text: keepSecrets(old, text) }, count: kept.length };
}
