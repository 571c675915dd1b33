// A line that names the cause, where the sandbox makes a command behave otherwise than it would outside.
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { isFull } from '../../platform/disks.ts';
import { movesOut } from '../../policy/command-needs.ts';
import { parseScript } from '../../policy/command-parse.ts';
import { isAutoRunPath, isGitPath, isWithin } from '../../policy/paths.ts';
import type { Job } from './sandbox/job.ts';

interface Outcome {
  job: Job;
  command: string;
  /** The ends of what it printed. */
  text: string;
  failed: boolean;
}

/** The paths outside the workspace that its errors name. */
function failedPaths({ job: { view, effect }, text }: Outcome): string[] {
  return text
    .split('\n')
    .filter((line) => /No such file|ENOENT|Read-only file system|EROFS|cannot change to/.test(line))
    .flatMap((line) => [...line.slice(0, 1000).matchAll(/[ '"‘]((?:\/|\.\.\/)[^\s'"’:]*)/g)])
    .map(([, named = '']) => resolve(effect.cwd, named))
    .filter((path) => ![view.workspace.root, view.outer?.common].some((own) => own && isWithin(own, path)));
}

const isOutside = (path: string): boolean =>
  isWithin(homedir(), path) || !/^\/(?:tmp|usr|bin|lib|dev|proc)(?:\/|$)/.test(path);

function losesFiles({ job: { view, effect }, command, text }: Outcome): boolean {
  const moves = command.match(/\bmv\b/g)?.length ?? 0;
  if (moves === 0 || (moves === 1 && /^mv: (?!cannot remove).*Read-only file system/m.test(text))) return false;
  const known = command
    .replace(/"?\$\{?HOME\b\}?"?/g, '~')
    .replace(/"?\$\{?TMPDIR\b\}?"?|"?\$\(mktemp[^)]*\)"?/g, '/tmp');
  const cwd = effect.typed || /\b(?:cd|pushd)\b/.test(command) ? undefined : effect.cwd;
  return parseScript(known).commands.some(({ words }) => movesOut(words, view.workspace.root, cwd));
}

function addsWorktreeOutside({ job: { view, effect }, command, failed }: Outcome): boolean {
  if (failed || !/\bworktree add\b/.test(command) || /\b(?:cd|pushd)\b| -C /.test(command)) return false;
  const leaves = (word = ''): boolean =>
    word.startsWith('~') || !isWithin(view.workspace.root, resolve(effect.cwd, word));
  return parseScript(command).commands.some(({ words }) => words[1] === 'worktree' && words.some(leaves));
}

/** The words of its errors about a file that a mount protects. Git's own have another hint. */
const unchangeable = ({ text }: Outcome): string[] =>
  text
    .split('\n')
    .filter(
      (line) => /resource busy|Read-only file system|EBUSY|EROFS/i.test(line) && !line.includes('unable to unlink'),
    )
    .flatMap((line) => line.slice(0, 1000).split(/[\s'"‘’:]+/));

function changesHiddenFile(outcome: Outcome): boolean {
  const hidden = [...(outcome.job.occupant?.pins.hidden.keys() ?? [])].map((path) => basename(path));
  return unchangeable(outcome).some((word) => hidden.includes(basename(word)));
}

const removesRepository = /^rm: .{1,500}\/\.git\/config'/m;

const hints: [applies: (outcome: Outcome) => boolean, hint: string][] = [
  [
    ({ job, text, failed }) =>
      failed &&
      !job.effect.network &&
      /EAI_AGAIN|ENOTFOUND|ENETUNREACH|resolve host|name resolution|Network is unreachable/i.test(text),
    'The sandbox has no network. If the command needs some, name its hosts.',
  ],
  [
    ({ job, text }) => !job.effect.git && /\.git\/(?!hooks).{0,200}Read-only file system/.test(text),
    '.git is read-only. If the command must write to it, set git.',
  ],
  [
    ({ text }) =>
      !removesRepository.test(text) &&
      /\.git\/hooks.{0,200}read-only file system|read-only file system.{0,200}\.git\/hooks/i.test(text),
    'Git hooks would run outside the sandbox, so only the user can install or remove them.',
  ],
  [
    ({ text }) => removesRepository.test(text),
    'A repository inside the workspace is removed only by a command with git that is rm -r and nothing else.',
  ],
  [
    ({ job, text }) =>
      [...(job.occupant?.pins.hidden.values() ?? [])].some((name) => text.includes(`Entry '${name}' not uptodate`)),
    "Git stopped, since it would overwrite the user's changes to a hidden file. Ask the user to do this step.",
  ],
  [changesHiddenFile, 'That file may hold secrets, so it is hidden, and was not changed, moved or deleted.'],
  [
    (outcome) =>
      outcome.job.view.workspace.write && unchangeable(outcome).some((word) => isAutoRunPath(word) && !isGitPath(word)),
    'Other programs run that file by themselves, so it is read-only here. The file tools can change it, once the owner approves.',
  ],
  [
    addsWorktreeOutside,
    'A worktree outside the workspace exists only in the sandbox, and is lost. Add it inside, as in .wt/name.',
  ],
  [
    ({ text }) => text.includes('# Hidden by Chaperone'),
    'Files that may hold secrets are hidden. If the command needs them, set secrets.',
  ],
  [
    ({ text }) => /unable to unlink .{1,500}(?:Read-only file system|busy)/.test(text),
    'Git could not update the files named above, which the sandbox protects. They may be out of date: do not commit them, and tell the user.',
  ],
  [
    ({ job, command, failed }) =>
      job.occupant?.signs === true &&
      !failed &&
      /\bgit\b.*\b(?:commit|merge|rebase|cherry-pick|revert)\b/.test(command),
    'The owner signs commits, but those made in the sandbox are unsigned.',
  ],
  [
    ({ text }) => /'(?:\/|\.\.\/)[^'\n]*' does not appear to be a git repository/.test(text),
    "A remote on the owner's disk is out of reach unless it lies in this workspace: the sandbox shows no other folder.",
  ],
  [
    (outcome) => failedPaths(outcome).some((path) => isWithin('/tmp', path) && !isOutside(path)),
    'A command with network or secrets has a /tmp of its own, unless its text names /tmp.',
  ],
  [
    (outcome) => failedPaths(outcome).some(isOutside),
    "That path is outside the sandbox, which shows only this workspace and the system's programs. Its HOME is not the owner's.",
  ],
  [
    ({ text, failed }) =>
      failed && /ECONNREFUSED|Connection refused|Failed to connect to (?:localhost|127\.0\.0\.1)/i.test(text),
    "Nothing listens on that port of the sandbox's own loopback. A server on the owner's machine is in another network namespace: name it in hosts. So is one in a terminal with network: open that with ports. A server that terminal_exec started has ended with it.",
  ],
  [
    ({ job, text }) =>
      /No space left on device|ENOSPC/.test(text) &&
      !job.limitWatch?.hasToldOfSpace &&
      !isFull(job.view.workspace.root),
    "The sandbox's /tmp or HOME reached its size limit. The owner can raise limits.tmpMegabytes or limits.homeMegabytes.",
  ],
  [
    losesFiles,
    "mv's destination is outside the workspace and exists only in the sandbox, so what was moved there is lost. Move it back now; if it has gone, the user's undo may have a copy.",
  ],
];

export const hintsFor = (outcome: Outcome): string[] =>
  outcome.job.effect.unsandboxed ? [] : hints.filter(([applies]) => applies(outcome)).map(([, hint]) => hint);
