// How a command's text and the config decide what it sees of its workspace.
import { lstatSync } from 'node:fs';
import { packageRoot } from '../../../base/package.ts';
import { realPath } from '../../../platform/paths.ts';
import { principals } from '../../../policy/command-allowance.ts';
import { onlyDownloads, setsNoGitConfig, writesFiles } from '../../../policy/command-needs.ts';
import { parseScript, type Words } from '../../../policy/command-parse.ts';
import type { CommandEffect } from '../../../policy/commands.ts';
import type { Config } from '../../../policy/config.ts';
import { isWithin, listWorkspaces, workspaceOf } from '../../../policy/paths.ts';
import { outerRepository } from '../../files/git/state.ts';
import { deletedPaths } from '../git/facts.ts';
import type { View } from './protection.ts';

/** Where workspaces are nested, the innermost decides. */
export function viewOf(
  { cwd, git, secrets, network }: CommandEffect,
  { workspaces }: Config,
  dataHome: string,
): View | undefined {
  const workspace = workspaceOf(workspaces, cwd);
  if (!workspace?.terminal) return undefined;
  const isInside = (path: string): boolean =>
    isWithin(workspace.root, path) && lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  const frozen = listWorkspaces(workspaces).filter(({ root, write }) => !write && root !== workspace.root);
  const readOnly = [...frozen.map(({ root }) => root), realPath(packageRoot)].filter(isInside);
  return {
    workspace,
    git,
    secrets,
    network,
    readOnly,
    hidden: [dataHome].filter(isInside),
    outer: outerRepository(workspace.root),
  };
}

/** The remote that a fetch names. A refspec with a destination is no remote's name, and so is not taken for one. */
function remotesOf([, verb, ...args]: Words): string[] {
  const operands = args.flatMap((word = '') => (word.startsWith('-') ? [] : word));
  return verb === 'fetch' || verb === 'pull' ? operands.filter((word, at) => at === 0 || word.includes(':')) : [];
}

/** A terminal or a client can be given anything later. */
export function gitUseOf(
  { command, cwd, git, network, typed, client }: CommandEffect,
  root: string,
): Pick<View, 'onlyGit' | 'downloads' | 'deletes' | 'leavesConfig'> {
  const script = git && !typed && !client ? parseScript(command) : undefined;
  if (!script?.plain) return {};
  const commands = principals(script);
  const onlyDeletes = commands.length > 0 && commands.every(([name]) => name === 'rm') && !writesFiles(script);
  if (onlyDeletes) return { deletes: deletedPaths(script, cwd, root) };
  const leavesConfig = commands.every(setsNoGitConfig);
  if (commands.some(([name]) => name !== 'git')) return { leavesConfig };
  const removes = commands.some((words) => ['worktree', 'submodule', 'rm', 'mv'].some((verb) => words.includes(verb)));
  // A redirection or `tee` could write a ref that would pass for the remote's.
  const downloads = network && !writesFiles(script) && commands.every(onlyDownloads);
  return {
    leavesConfig,
    onlyGit: { removes },
    downloads: downloads ? { from: commands.flatMap(remotesOf) } : undefined,
  };
}
