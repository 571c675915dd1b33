// The /tmp that an agent's commands share. One with network or secrets is kept from it, unless its text shows the use.
import { isBystander } from './command-allowance.ts';
import { fetches } from './command-needs.ts';
import type { Script } from './command-parse.ts';

export const namesTmp = (command: string): boolean => /(?<![\w.~)}/-])\/tmp(?![\w.-])/.test(command);

/** Whether this word of curl, wget or git clone says where a download goes. `--template /tmp/x` brings hooks. */
const isDestination = (word: string, before = ''): boolean =>
  /^--(?:output(?:-dir|-document)?|directory-prefix)=/.test(word) ||
  (word.startsWith('/') && /^(?:[^-]|-[a-zA-Z]*[oOP]$|--(?:output(?:-dir|-document)?|directory-prefix)$)/.test(before));

/** A download or a log may go there under an allow rule. A package to install, or the folder to work in, may not. */
export const mayRunFromTmp = (command: string, { commands }: Script): boolean =>
  namesTmp(command) &&
  commands.some(
    ({ words, patterns = words }) =>
      (words[0] === 'cd' || !isBystander(words)) &&
      patterns.some(
        (word, at) =>
          word === undefined ||
          (/\/tmp(?![\w.-])/.test(word) && !(fetches(words) && isDestination(word, patterns[at - 1]))),
      ),
  );
