// Which paths of a workspace a sandbox hides, and which it may not change.

import { basename, dirname } from 'node:path';
import { inflateSync } from 'node:zlib';
import { Failure } from '../../../../protocol/errors.ts';
import { attempt } from '../../../base/attempt.ts';
import { foldersAbove } from '../../../platform/paths.ts';
import type { Protected, Protection } from '../../../platform/sandbox.ts';
import { isAutoRunPath, isGitPath, isWithin, type Workspace } from '../../../policy/paths.ts';
import { blobId } from '../../files/git/index-file.ts';
import { type GitFolders, namesIn, pointedAt, readFile } from '../../files/git/state.ts';
import { type Tracked, trackedIn } from './git.ts';
import { maxCopyBytes } from './known-files.ts';
import { isPlainNpmrc } from './npm.ts';
import type { Found } from './scan.ts';

export interface View {
  workspace: Workspace;
  git: boolean;
  secrets: boolean;
  network: boolean;
  /** Folders in the workspace that are not its to change, or to see. */
  readOnly: string[];
  hidden: string[];
  /** The repository of a workspace that is a worktree. */
  outer?: GitFolders | undefined;
  /** The command is git alone, which must be able to stash or clean untracked files, and to remove a worktree. */
  onlyGit?: { removes: boolean } | undefined;
  /** The command is `rm` alone, on these folders. A repository in one must be able to go whole. */
  deletes?: string[] | undefined;
  /** It has no use for a copy of git's config, whose mount takes a process. */
  leavesConfig?: boolean;
  /** It only clones, or fetches from these remotes. */
  downloads?: { from: string[] } | undefined;
}

const maxPins = 1000;

const workTreeOf = (path: string, found: Map<string, Found>, root: string): string =>
  [...foldersAbove(path, root)].find((folder) => found.has(`${folder}/.git`)) ?? root;

export const nameInGit = (path: string, found: Map<string, Found>, root: string): string =>
  path.slice(workTreeOf(path, found, root).length + 1);

/** Whether a tracked file holds what any command can read with `git show`: its staged version, or one from a stash. */
function isInGit(path: string, id: string | undefined, repository: string | undefined): boolean {
  const bytes = id && readFile(path, maxCopyBytes);
  if (!bytes) return false;
  const own = blobId(bytes, id);
  if (own === id) return true;
  const object = readFile(`${repository}/objects/${own.slice(0, 2)}/${own.slice(2)}`, 2 * maxCopyBytes);
  const stored = object && attempt(() => inflateSync(object, { maxOutputLength: 2 * maxCopyBytes }));
  return stored?.subarray(stored.indexOf(0) + 1).equals(bytes) ?? false;
}

/** A symlink's target stays: whatever took its place would not be known by its name. */
function goesWithItsFolder({ path, role }: Found, { deletes = [], workspace }: View): boolean {
  const inner = (place: string): string => place.slice(workspace.root.length);
  if (role === 'autoRun' && !isAutoRunPath(inner(path))) return false;
  return deletes.some((folder) => isWithin(folder, path) && !isGitPath(inner(folder)) && !isAutoRunPath(inner(folder)));
}

/** Git has to replace the files that it tracks. With `git` they are left writable, and judged by their content. */
function protectionOf(item: Found, view: View, inGit: () => [string, Tracked]): Protection | undefined {
  const { path, role, secret, stats } = item;
  const { workspace, git, secrets, onlyGit } = view;
  if (role === 'closed') return 'hidden';
  if (secret && !secrets && !isPlainNpmrc(path)) {
    const [name, tracked] = inGit();
    if (!git || !isInGit(path, tracked.ids.get(name), tracked.repository)) return 'hidden';
  }
  if (!role || !workspace.write) return undefined;
  if (!git) return 'readOnly';
  if (goesWithItsFolder(item, view)) return undefined;
  if (role === 'autoRun') {
    const [name, { ids }] = inGit();
    // What is in any other folder, such as a symlink's target, is not looked at.
    const isJudged = item.isListed || isAutoRunPath(path.slice(dirname(workspace.root).length));
    if (stats?.isDirectory()) return isJudged && (onlyGit || ids.size > 0) ? undefined : 'readOnly';
    // Husky writes these anew at each `npm install`, which fails if it cannot.
    const isReplaced = onlyGit || ids.has(name) || /(?:^|\/)\.husky\/_\//.test(name);
    return stats?.isFile() && stats.size <= maxCopyBytes && isReplaced ? undefined : 'readOnly';
  }
  if (role === 'git' && stats?.isDirectory()) return 'fixed';
  const isPointer = (role === 'git' && path !== `${workspace.root}/.git`) || basename(path) === 'commondir';
  return isPointer && onlyGit?.removes ? undefined : 'readOnly';
}

/** Git would prune the worktrees whose folders it cannot see. */
const unseenWorktrees = (repository: string, root: string): string[] =>
  namesIn(`${repository}/worktrees`)
    .map((name) => `${repository}/worktrees/${name}`)
    .filter((folder) => !isWithin(root, pointedAt(`${folder}/gitdir`) ?? root));

function nested(root: string, top: Protection, wanted: Map<string, Protection>): Map<string, Protection> {
  const pins = new Map<string, Protection>([[root, top]]);
  for (const [path, protection] of [...wanted].sort(([a], [b]) => a.length - b.length)) {
    if (!isWithin(root, path)) continue;
    const above = [...foldersAbove(path, root)];
    const inherited = [root, ...above].map((folder) => pins.get(folder));
    if (inherited.includes('hidden') || (inherited.includes('readOnly') && protection !== 'hidden')) continue;
    if (!inherited.includes('readOnly')) for (const folder of above.reverse()) pins.set(folder, 'fixed');
    pins.set(path, protection);
  }
  return pins;
}

export function protectedPaths(found: Map<string, Found>, view: View): Protected[] {
  const { root, write } = view.workspace;
  const indexes = new Map<string, Tracked>();
  const inGit = (path: string): [string, Tracked] => {
    const workTree = workTreeOf(path, found, root);
    const tracked = indexes.get(workTree) ?? trackedIn(workTree);
    indexes.set(workTree, tracked);
    return [path.slice(workTree.length + 1), tracked];
  };
  const wanted = new Map<string, Protection>();
  for (const item of found.values()) {
    const { path, stats } = item;
    const protection = stats && !stats.isSymbolicLink() && protectionOf(item, view, () => inGit(path));
    if (protection) wanted.set(path, protection);
  }
  const outer = view.outer?.common;
  const unseen = view.git ? unseenWorktrees(outer ?? `${root}/.git`, root) : [];
  for (const path of [...view.readOnly, ...unseen]) if (wanted.get(path) !== 'hidden') wanted.set(path, 'readOnly');
  for (const path of view.hidden) wanted.set(path, 'hidden');

  const pins = [
    ...nested(root, write ? 'fixed' : 'readOnly', wanted),
    ...(outer ? nested(outer, write && view.git ? 'fixed' : 'readOnly', wanted) : []),
  ];
  if (pins.length > maxPins) {
    throw new Failure('limit', `Over ${maxPins} places in this workspace need protecting, so no command runs in it.`);
  }
  return pins.map(([path, protection]) => {
    if (protection !== 'hidden') return { path, protection };
    const [name, { ids, hasFilter }] = inGit(path);
    return {
      path,
      protection,
      inGit: { name, isTracked: ids.has(name) && !hasFilter, isFiltered: ids.has(name) && hasFilter },
    };
  });
}
