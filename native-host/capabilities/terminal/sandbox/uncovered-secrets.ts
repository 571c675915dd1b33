// The values of a secret file that a sandbox may have read, and that the agent could not have had otherwise.
import { dirname } from 'node:path';
import { looksRandom, secretValuesIn } from '../../../policy/secret-values.ts';
import { namesIn, readFile } from '../../files/git/state.ts';
import { maxCopyBytes } from './known-files.ts';

const maxExamples = 5;

const textOf = (path: string): string => readFile(path, maxCopyBytes)?.toString() ?? '';

/** In a file that a command may have written, a value made of words is likely a test's, and stands in its source. */
export function uncoveredValues(path: string, mayBeOwn: boolean): string[] {
  const folder = dirname(path);
  const examples = namesIn(folder)
    .filter((name) => /\.(?:example|sample|template|dist)$/i.test(name))
    .slice(0, maxExamples)
    .map((name) => textOf(`${folder}/${name}`));
  const placeholders = new Set(examples.flatMap(secretValuesIn));
  return secretValuesIn(textOf(path)).filter((value) => !placeholders.has(value) && (!mayBeOwn || looksRandom(value)));
}
