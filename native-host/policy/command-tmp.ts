// The /tmp that an agent's commands share. One with network or secrets is kept from it, unless its text shows the use.
import { isBystander } from './command-allowance.ts';
import { fetches } from './command-needs.ts';
import type { Script } from './command-parse.ts';

export const namesTmp = (command: string): boolean => /(?<![\w.~)}/-])\/tmp(?![\w.-])/.test(command);

/** A download or a log may go there under an allow rule. A package to install, or the folder to work in, may not. */
export const mayRunFromTmp = (command: string, { commands }: Script): boolean =>
  namesTmp(command) &&
  commands.some(
    ({ words, patterns = words }) =>
      (words[0] === 'cd' || !(isBystander(words) || fetches(words))) &&
      patterns.some((word) => word === undefined || /\/tmp(?![\w.-])/.test(word)),
  );
