import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { Failure, messageOf } from '../../../protocol/errors.ts';
import { safeJson, visible, visibleLine } from '../../../protocol/text.ts';

export interface Report {
  /** What `--json` prints. */
  data: unknown;
  lines: string[];
  failed?: boolean;
}

/** Makes `command` a report: it takes `--json`, and nothing that it prints can drive the terminal. */
export function reports(command: Command, make: (command: Command) => Report | Promise<Report>): Command {
  return command.option('--json', 'print JSON').action(async () => {
    const { data, lines, failed } = await make(command);
    const text = command.opts().json ? safeJson(data, 2) : lines.map(visibleLine).join('\n');
    if (text) console.log(text);
    if (failed) process.exitCode = 1;
  });
}

/** An option with fixed values, taken in any letter case. */
export const choice = (flags: string, description: string, values: readonly string[]): Option =>
  new Option(flags, description).choices(values).argParser((typed) => {
    const value = typed.trim().toLowerCase();
    if (!values.includes(value)) throw new InvalidArgumentError(`Use one of: ${values.join(', ')}.`);
    return value;
  });

const fileProblems: Record<string, string> = {
  ENOENT: 'does not exist',
  EISDIR: 'is a folder, not a file',
  ENOTDIR: 'has a file where a folder should be',
  ENAMETOOLONG: 'is too long a name',
  ELOOP: 'goes through a loop of symlinks',
  EACCES: 'is closed to you by its permissions, or those of its folder',
  ENOSPC: 'could not be written whole: the disk is full',
  EROFS: 'is on a read-only file system',
};

/** Says in words what the file system refused. An error in reading or writing does not name its `file` itself. */
export function causeOf(error: unknown, file?: string): string {
  const { code = '', path = file }: Partial<NodeJS.ErrnoException> = error instanceof Error ? error : {};
  if (!path || !fileProblems[code]) return messageOf(error);
  if (code === 'ENOENT' && !existsSync(dirname(path))) return `The folder ${dirname(path)} does not exist.`;
  return `${path} ${fileProblems[code]}.`;
}

/** The owner is told the ways back from a broken seal, which the same failure keeps from an agent. */
export function failureText(error: unknown): string {
  const ways = '\nSee the changes with `chaperone config diff`, or go back with `chaperone config restore`.';
  const isSeal = error instanceof Failure && error.code === 'config_invalid';
  return `chaperone: ${visible(causeOf(error))}${isSeal ? ways : ''}`;
}
