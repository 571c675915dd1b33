// What the owner's prompt needs to know from git before a command runs.
import { relative } from 'node:path';
import { clip } from '../../../../protocol/text.ts';
import type { Words } from '../../../policy/command-parse.ts';
import type { Push } from '../../../policy/commands.ts';
import { isAutoRunPath, isWorkflowPath } from '../../../policy/paths.ts';
import type { GitFolders } from '../../files/git/state.ts';
import type { GitPrograms } from './git-programs.ts';

const shownLines = 50;
const maxTips = 200;

export interface WorkTree extends GitFolders {
  top: string;
}

const inspect = (git: GitPrograms, tree: WorkTree, script: string, ...args: string[]): Promise<string> =>
  git.inspect(
    { repository: tree.common, sees: [tree.top] },
    `export GIT_DIR=$1 GIT_WORK_TREE=$2; cd "$2"; shift 2; ${script}`,
    ...[tree.own, tree.top, ...args],
  );

/** What a push sends, as arguments for `git rev-list`. In doubt that is every branch. */
function sourcesOf(words: Words): { remote: string | undefined; sources: string[] } {
  const args = words.slice(words.indexOf('push') + 1);
  const [remote, ...refspecs] = args.filter((word) => !word?.startsWith('-'));
  const isUnclear = args.some(
    (word) => word === undefined || /^--(?:all|mirror|branches|tags|repo)|^-o$|\*|^\+?:$/.test(word),
  );
  if (isUnclear) return { remote, sources: ['HEAD', '--branches', '--tags'] };
  const sources = refspecs.map((refspec = '') => refspec.replace(/^\+|:.*/g, '')).filter((name) => /^[^-^]/.test(name));
  return { remote, sources: refspecs.length > 0 ? sources : ['HEAD'] };
}

const some = (lines: string[]): string[] => [
  ...lines.slice(0, shownLines).map((line) => clip(line.replace(/\p{Cc}/gu, ' '), 200)),
  ...(lines.length > shownLines ? [`and ${lines.length - shownLines} more`] : []),
];

const namesInCommits = 'git diff-tree --stdin -r -c --root --name-only --no-commit-id --no-renames -z';
const notCommitted = ' (not committed yet)';

/** With `others`, the command does more than push, so these revisions, HEAD and what is not committed count too. */
export async function pushPreview(
  git: GitPrograms,
  tree: WorkTree,
  words: Words,
  others: string[] | undefined,
): Promise<Push> {
  const { remote, sources } = sourcesOf(words);
  const sent = ['--ignore-missing', ...sources, ...(others ? ['HEAD', ...others] : [])];
  const known = remote && /^[\w.-]+$/.test(remote) ? `--remotes=${remote}` : remote ? '--remotes=none' : '--remotes';
  const script = `commits=$(git rev-list "\${@:3}" --not "$1" --)
    [ -z "$commits" ] || git rev-list --stdin --no-walk --no-commit-header --format='%h %s' <<<"$commits"
    printf '\\0-\\0'; ${namesInCommits} <<<"$commits"
    printf '\\0-\\0'; git rev-list --no-walk "\${@:3}" --
    printf '\\0-\\0'; [ -z "$2" ] || { git ls-files -z -m -o --exclude-standard; git diff --cached --name-only -z; }`;
  const output = await inspect(git, tree, script, known, others ? 'yes' : '', ...sent);
  const [commits = '', committed = '', tips = '', uncommitted = ''] = output.split('\0-\0');
  const among = (names: string, is: (name: string) => boolean): string[] => [...new Set(names.split('\0').filter(is))];
  const listed = (is: (name: string) => boolean): string[] =>
    some([...among(committed, is), ...among(uncommitted, is).map((name) => name + notCommitted)]);
  return {
    commits: some(commits.split('\n').filter(Boolean)),
    autoRun: listed(isAutoRunPath),
    workflows: listed(isWorkflowPath),
    shown: { tops: [tree.top], tips: tips.split('\n').filter(Boolean).slice(0, maxTips) },
  };
}

/**
 * The workflows, and the files that other programs run, in the commits of a push that its preview did not have. Rejects
 * if the commits are not in this repository.
 */
export async function unshownFiles(
  git: GitPrograms,
  tree: WorkTree,
  { from, to }: { from: string; to: string },
  push: Push,
): Promise<string[]> {
  const script = `git cat-file -e "$1"; git rev-list --ignore-missing "$1" --not "\${@:2}" -- | ${namesInCommits}`;
  const names = (await inspect(git, tree, script, to, from, ...(push.shown?.tips ?? []))).split('\0');
  // A preview has only names, and the command could have changed a protected file since.
  const isNews = (name: string): boolean =>
    isAutoRunPath(name) || (isWorkflowPath(name) && !push.workflows.includes(name + notCommitted));
  return some([...new Set(names.filter(isNews))]);
}

/** Whether git ignores each of these folders, and tracks nothing in them. */
export function areIgnored(git: GitPrograms, tree: WorkTree, paths: string[]): Promise<boolean> {
  const script = `for name; do
      git check-ignore -q -- "./$name" || git check-ignore -q -- "./$name/"
      [ -z "$(git --literal-pathspecs ls-files -- "$name")" ]
    done`;
  return inspect(git, tree, script, ...paths.map((path) => relative(tree.top, path))).then(
    () => true,
    () => false,
  );
}
