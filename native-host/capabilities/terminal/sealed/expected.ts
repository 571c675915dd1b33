// The pushes and publishes that a command's text names. Each lets one such request through, and no other.
import { join, resolve } from 'node:path';
import { parseUrl } from '../../../../protocol/text.ts';
import { foldersAbove } from '../../../platform/paths.ts';
import { parseScript, parseTyped, programOf, type Words } from '../../../policy/command-parse.ts';
import { resembles } from '../../../policy/command-rules.ts';
import type { CommandEffect, Push } from '../../../policy/commands.ts';
import { gitFoldersOf, readFile } from '../../files/git/state.ts';
import { repositoryAt, type Service } from './services.ts';

type Expectation = (service: Service) => boolean;

const publishers = {
  npm: ['npm publish', 'pnpm publish', 'yarn publish', 'yarn npm publish', 'bun publish'],
  pypi: ['twine upload', 'python -m twine upload', 'python3 -m twine upload', 'uv publish', 'poetry publish'],
  cargo: ['cargo publish'],
};

const is = (words: Words, prefix: string): boolean => resembles(words, prefix) === 'yes';

const repositoryIn = (word: string | undefined): string[] => {
  const url = /^https?:\/\//i.test(word ?? '') ? parseUrl(word ?? '') : undefined;
  return url ? [repositoryAt(url)] : [];
};

/** The config of the repository or worktree whose top is `folder`. */
function gitConfigIn(folder: string): string | undefined {
  const common = gitFoldersOf(folder)?.common;
  return common && readFile(join(common, 'config'))?.toString();
}

/** Where the remote of that name leads, or any remote. */
function remotesAround(folder: string, root: string, name: string | undefined): string[] {
  const config = [folder, ...foldersAbove(folder, root), root].map(gitConfigIn).find(Boolean) ?? '';
  return config
    .split(/^\s*(?=\[)/m)
    .filter((section) => section.startsWith(name === undefined ? '[remote ' : `[remote "${name}"]`))
    .flatMap((section) => [...section.matchAll(/^\s*(?:push)?url\s*=\s*(\S+)/gim)])
    .flatMap(([, address]) => repositoryIn(address));
}

function expectPush(words: Words, folders: string[], root: string, added: string[]): Expectation {
  const args = words.slice(words.indexOf('push') + 1);
  const has = (flags: RegExp): boolean => args.some((word) => flags.test(word ?? ''));
  const takesValue = (word: string | undefined): boolean => /^(?:-o|--push-option|--repo)$/.test(word ?? '');
  const [remote, ...refspecs] = args.filter((word, at) => !word?.startsWith('-') && !takesValue(args[at - 1]));
  const named = repositoryIn(remote);
  const repositories =
    named.length > 0 ? named : [...added, ...folders.flatMap((folder) => remotesAround(folder, root, remote))];
  const targets = refspecs.map((refspec) => refspec?.replace(/^\+|^.*:/, ''));
  const open =
    targets.length === 0 ? 1 : targets.filter((target) => target === undefined || /^(?:HEAD|@)$/.test(target)).length;
  const isNamed = (ref: string): boolean =>
    has(/^--mirror$/) ||
    (has(/^--(?:all|branches)$/) && ref.startsWith('refs/heads/')) ||
    (has(/^--(?:follow-)?tags$/) && ref.startsWith('refs/tags/')) ||
    targets.some((target) => ['', 'refs/', 'refs/heads/', 'refs/tags/'].some((start) => start + target === ref));
  return (service) =>
    service.kind === 'push' &&
    !has(/^(?:--dry-run|-n)$/) &&
    repositories.includes(service.repository) &&
    service.updates.filter(({ ref }) => !isNamed(ref)).length <= open;
}

function expectPublish(words: Words, folders: string[]): Expectation[] {
  const registry = Object.entries(publishers).find(([, prefixes]) => prefixes.some((prefix) => is(words, prefix)))?.[0];
  if (!registry || words.includes('--dry-run')) return [];
  const names = folders.flatMap(
    (folder) => /"name"\s*:\s*"([^"]+)"/.exec(readFile(join(folder, 'package.json'))?.toString() ?? '')?.[1] ?? [],
  );
  const expectation: Expectation = (service) =>
    service.kind === 'publish' &&
    service.registry === registry &&
    (service.name === undefined || names.length === 0 || names.includes(service.name));
  // A Python release is a source archive and a wheel.
  return registry === 'pypi' ? [expectation, expectation] : [expectation];
}

export class Expected {
  /** What the owner was shown of its pushes. */
  readonly push: Push | undefined;
  readonly #left: Expectation[];

  /** Remotes and names are read now, before the command can change them. */
  constructor({ command, cwd, typed, push }: CommandEffect, root: string) {
    this.push = push;
    const commands = (typed ? parseTyped : parseScript)(command).commands.map(({ words }) => words);
    const entered = commands.flatMap((words) =>
      words.filter(
        (_, at) => (at === 1 && words[0] === 'cd') || (programOf(words) === 'git' && words[at - 1] === '-C'),
      ),
    );
    const folders = [cwd, ...entered.flatMap((folder) => (folder ? resolve(cwd, folder) : []))];
    const added = commands
      .filter((words) => is(words, 'git clone') || is(words, 'git remote'))
      .flatMap((words) => words.flatMap(repositoryIn));
    this.#left = commands.flatMap((words) =>
      is(words, 'git push') ? expectPush(words, folders, root, added) : expectPublish(words, folders),
    );
  }

  /** Whether this was expected. It then no longer is. */
  take(service: Service): boolean {
    const at = this.#left.findIndex((expectation) => expectation(service));
    return at >= 0 && this.#left.splice(at, 1).length > 0;
  }
}
