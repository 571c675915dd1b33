// What git knows about a command before it runs: what a push would send, and whether what it deletes is ignored.
import { resolve } from 'node:path';
import { attempt } from '../../../base/attempt.ts';
import { foldersAbove, realPath } from '../../../platform/paths.ts';
import { principals } from '../../../policy/command-allowance.ts';
import {
  commitsOnlyWhatIsThere,
  deletesFolders,
  hostsOf,
  pushes,
  revisionsIn,
  writesFiles,
} from '../../../policy/command-needs.ts';
import { parseScript, programOf, type Script, type SimpleCommand } from '../../../policy/command-parse.ts';
import type { CommandEffect, Push } from '../../../policy/commands.ts';
import { isWithin } from '../../../policy/paths.ts';
import { gitFoldersOf, outerRepository } from '../../files/git/state.ts';
import type { GitPrograms } from './git-programs.ts';
import { areIgnored, pushPreview, unshownFiles, type WorkTree } from './questions.ts';
import { remoteSites } from './remotes.ts';

const maxPushes = 5;

function workTreeAround(folder: string, root: string): WorkTree | undefined {
  for (const top of isWithin(root, folder) ? [folder, ...foldersAbove(folder, root), root] : []) {
    const folders = gitFoldersOf(top);
    if (folders)
      return [root, outerRepository(root)?.common].some((own) => own && isWithin(own, folders.common))
        ? { ...folders, top }
        : undefined;
  }
  return undefined;
}

/** Each command with the folder that it runs in, as far as the text shows it. */
function withFolders({ commands }: Script, cwd: string): (SimpleCommand & { folder: string })[] {
  let folder = cwd;
  return commands.map((command) => {
    const [name, first, second] = command.words;
    if (name === 'cd') folder = resolve(folder, first ?? '/');
    return { ...command, folder: name === 'git' && first === '-C' ? resolve(folder, second ?? '/') : folder };
  });
}

/** Undefined unless each is a plain path in the workspace. `dist/*` counts as `dist`. */
export function deletedPaths(script: Script, cwd: string, root: string): string[] | undefined {
  const paths = withFolders(script, cwd).flatMap(({ words, patterns = words, folder }) => {
    if (!deletesFolders(words, root)) return [];
    if (!['rm', 'rimraf'].includes(programOf(words) ?? '')) return [undefined];
    const named = patterns
      .slice(1)
      .filter((word) => !word?.startsWith('-'))
      .map((word) => word?.replace(/\/\*$/, ''));
    return named.map((word) => (word === undefined || /[*?[~]|\.\./.test(word) ? undefined : resolve(folder, word)));
  });
  const isPlain = (path: string | undefined): path is string =>
    path !== undefined && path !== root && isWithin(root, path) && attempt(() => realPath(path)) === path;
  // A `cd` that fails or stands in a subshell would leave the command somewhere else.
  const moves = script.commands.filter(({ words }) => ['cd', 'pushd', 'popd'].includes(words[0] ?? ''));
  const isCertain = moves.every((move) => move === script.commands[0] && move.words[0] === 'cd');
  return paths.length > 0 && isCertain && paths.every(isPlain) ? paths : undefined;
}

const unknownFiles = ['(git could not tell which)'];

function additionsOf(script: Script): Push['adds'] {
  const others = principals(script).filter((words) => !pushes(words));
  if (others.length === 0) return undefined;
  return script.plain && !writesFiles(script) && others.every(commitsOnlyWhatIsThere) ? 'changes' : 'anything';
}

async function pushOf(script: Script, cwd: string, root: string, git: GitPrograms): Promise<Push | undefined> {
  const adds = additionsOf(script);
  const revisions = script.commands.flatMap(({ words }) => revisionsIn(words));
  const unknown: Push = { commits: [], workflows: unknownFiles };
  const previews: Push[] = [];
  for (const { words, folder } of withFolders(script, cwd).filter(({ words }) => pushes(words))) {
    const tree = previews.length < maxPushes && (workTreeAround(folder, root) ?? workTreeAround(cwd, root));
    previews.push(tree ? await pushPreview(git, tree, words, adds && revisions).catch(() => unknown) : unknown);
  }
  if (previews.length === 0) return undefined;
  const all = (lines: (push: Push) => string[] | undefined): string[] => [
    ...new Set(previews.flatMap((push) => lines(push) ?? [])),
  ];
  return {
    commits: all(({ commits }) => commits),
    workflows: all(({ workflows }) => workflows),
    autoRun: all(({ autoRun }) => autoRun),
    ...(adds && { adds }),
    shown: { tops: all(({ shown }) => shown?.tops), tips: all(({ shown }) => shown?.tips) },
  };
}

/** As a push leaves: the workflows and the files that other programs run which have come into it since it was judged. */
export async function unshownIn(
  updates: { from: string; to: string }[],
  push: Push | undefined,
  root: string,
  git: GitPrograms | undefined,
): Promise<string[]> {
  if (!push || !git) return unknownFiles;
  const trees = (push.shown?.tops ?? []).flatMap((top) => workTreeAround(top, root) ?? []);
  const names: string[] = [];
  for (const update of updates.filter(({ to }) => !push.shown?.tips.includes(to))) {
    const answers = trees.map((tree) => unshownFiles(git, tree, update, push));
    names.push(...(await Promise.any(answers).catch(() => unknownFiles)));
    if (names.length > 0) break;
  }
  return names;
}

/**
 * As a command connects to a remote: the same files, among what it has committed since its push was previewed. What
 * goes through a tunnel cannot be seen, so this knows only of the refs that the text names.
 */
export async function committedSince(
  { command, cwd, push }: CommandEffect,
  site: string,
  root: string,
  git: GitPrograms,
): Promise<string[]> {
  if (push?.adds !== 'anything') return [];
  const script = parseScript(command);
  const isPushedTo = withFolders(script, cwd).some(({ words, folder }) => {
    const remotes = (): string[] => remoteSites(isWithin(root, folder) ? folder : cwd, root, false);
    return pushes(words) && hostsOf(words, { npm: () => '', remotes }).includes(site);
  });
  const now = isPushedTo ? (await pushOf(script, cwd, root, git))?.shown : undefined;
  if (!now) return [];
  const updates = now.tips.map((to) => ({ from: '--remotes', to }));
  const names = await unshownIn(
    updates,
    { ...push, shown: { tops: now.tops, tips: push.shown?.tips ?? [] } },
    root,
    git,
  );
  return names.filter((name) => !push.workflows.includes(name));
}

export async function gitFacts(
  script: Script,
  cwd: string,
  root: string,
  git: GitPrograms | undefined,
): Promise<Pick<CommandEffect, 'push' | 'ignored'>> {
  if (!git) return {};
  const push = await pushOf(script, cwd, root, git);
  const facts: Pick<CommandEffect, 'push' | 'ignored'> = push ? { push } : {};
  const deleted = deletedPaths(script, cwd, root);
  const tree = deleted && workTreeAround(cwd, root);
  if (deleted && tree && (await areIgnored(git, tree, deleted))) facts.ignored = deleted;
  return facts;
}
