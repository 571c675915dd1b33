// What well-known commands need beyond the sandbox. A command that is missed here simply runs without it.
import { parseUrl } from '../../protocol/text.ts';
import { programOf, type Script, type SimpleCommand, type Words } from './command-parse.ts';
import { resembles, spelledOut } from './command-rules.ts';
import { isWithin } from './paths.ts';
import { isSitePattern, siteOf, sitePattern } from './sites.ts';

/** Where the owner's package manager and the repository's remotes point. */
export interface Sources {
  npm(): string;
  remotes(): string[];
}

const each = (programs: string, subcommands: string): string[] =>
  programs.split(' ').flatMap((program) => subcommands.split(' ').map((subcommand) => `${program} ${subcommand}`));

const downloads: { prefixes: string[]; hosts(sources: Sources): string[] }[] = [
  {
    prefixes: [
      ...each('npm pnpm yarn bun', 'install i ci add update up upgrade outdated audit view info publish create dlx'),
      ...each('npx', '-y --yes'),
    ],
    hosts: ({ npm }) => [npm()],
  },
  { prefixes: each('yarn', 'install add up upgrade dlx'), hosts: () => ['registry.yarnpkg.com'] },
  {
    prefixes: [
      ...each('pip pip3 pipx poetry', 'install download'),
      ...each('uv poetry', 'add sync lock update'),
      ...['python -m pip install', 'python3 -m pip install', 'uv pip install'],
    ],
    hosts: () => ['pypi.org', 'files.pythonhosted.org'],
  },
  { prefixes: each('cargo', 'fetch add install update'), hosts: () => ['index.crates.io', 'static.crates.io'] },
  { prefixes: ['go get', 'go mod download', 'go mod tidy'], hosts: () => ['proxy.golang.org', 'sum.golang.org'] },
  { prefixes: each('gem bundle', 'install update'), hosts: () => ['rubygems.org', 'index.rubygems.org'] },
  {
    prefixes: [
      ...each('git', 'fetch pull push ls-remote'),
      'git submodule update',
      ...['update', 'prune', 'show'].map((verb) => `git remote ${verb}`),
    ],
    hosts: ({ remotes }) => remotes(),
  },
];
const fetchers = ['curl', 'wget', 'git clone', 'git submodule add'];

const gitWriters = [
  ...each('git', 'add am checkout cherry-pick clone commit fetch gc init merge mv pull push rebase reset restore'),
  ...each('git', 'revert rm switch bisect update-index update-ref sparse-checkout'),
  ...['add', 'remove', 'rename', 'set-url', 'update', 'prune'].map((verb) => `git remote ${verb}`),
  ...['add', 'init', 'update', 'sync', 'deinit'].map((verb) => `git submodule ${verb}`),
  ...['add', 'remove', 'move', 'prune'].map((verb) => `git worktree ${verb}`),
];
/** These write unless they only list. */
const gitListers = each('git', 'branch tag stash');
const listing = /^(?:list|show|-[lavr]+|--(?:list|all|remotes|show-current|contains|merged|no-merged|points-at))$/;

const is = (words: Words, prefix: string): boolean => resembles(words, prefix) === 'yes';
const isOneOf = (words: Words, prefixes: string[]): boolean => prefixes.some((prefix) => is(words, prefix));

/** The prefix under which a standing rule is offered for this command. */
export const usualPrefix = (words: Words): string | undefined =>
  [...downloads.flatMap(({ prefixes }) => prefixes), ...fetchers, ...gitWriters, ...gitListers].find((prefix) =>
    is(words, prefix),
  );

export const fetches = (words: Words): boolean => isOneOf(words, fetchers);

export const pushes = (words: Words): boolean => is(words, 'git push');

/** Whether a redirection, or a command that is otherwise harmless, could write a file. */
export const writesFiles = ({ commands, redirects }: Script): boolean =>
  redirects || commands.some(({ words }) => words[0] === 'tee' || words[0] === 'uniq');

/** Whether it is git that can commit nothing but what is in the work tree already, or what `origin` has. */
export function commitsOnlyWhatIsThere([program, verb = '', ...args]: Words): boolean {
  if (program !== 'git' || args.some((word) => word?.startsWith('--ou'))) return false;
  if (verb === 'pull')
    return args.every(Boolean) && (args.find((word) => !word?.startsWith('-')) ?? 'origin') === 'origin';
  return /^(?:add|commit|push|status|log|diff|show|rev-parse)$/.test(verb);
}

/** The branches and commits that it can bring into HEAD, among other words. */
export const revisionsIn = ([program, verb = '', ...args]: Words): string[] =>
  program === 'git' && /^(?:checkout|switch|merge|rebase|cherry-pick|reset|tag|branch)$/.test(verb)
    ? args.flatMap((word = '') => (/^\w[\w./~^-]*$/.test(word) ? word : []))
    : [];

/** Whether it is git that only brings in what a remote has, with no setting of the agent's. */
export const onlyDownloads = (words: Words): boolean =>
  words[0] === 'git' &&
  /^(?:clone|fetch|pull|submodule update)\b/.test(words.slice(1).join(' ')) &&
  words.every((word) => word !== undefined && !/^(?:-\w*[cus]|--(?:conf|up|te|ref|bun|sep|str))/.test(word));

/** `git clean` without -x or -X leaves what git ignores, and undo has a copy of the rest. */
export const cleansUntracked = (words: Words): boolean =>
  is(words, 'git clean') && words.every((word) => word !== undefined && !/^-\w*[xX]|^-\w*f\w*f/.test(word));

/** Whether it neither writes git's config nor runs hooks or scripts, which might. */
export const setsNoGitConfig = ([program = '', verb = '']: Words): boolean =>
  program === 'git'
    ? /^(?:status|log|diff|show|blame|grep|rev-parse|ls-files|add)$/.test(verb)
    : /^(?:rg|sed|find|sort|diff|jq|stat|mkdir|touch|cp|mv|rm|chmod|which)$/.test(program);

export function writesGit(words: Words): boolean {
  if (is(words, 'git config')) {
    const args = words.slice(words.indexOf('config') + 1);
    if (args.some((word) => /^(?:--(?:get.*|list|global)|-l|get|list)$/.test(word ?? ''))) return false;
    return args.filter((word) => word !== '--local').length > 1;
  }
  if (isOneOf(words, gitWriters)) return true;
  if (!isOneOf(words, gitListers)) return false;
  const args = words.slice(words.findIndex((word) => gitListers.includes(`git ${word}`)) + 1);
  return args.length === 0 ? is(words, 'git stash') : !args.some((word) => listing.test(word ?? ''));
}

export function siteIn(address: string): string[] {
  const url = /^https?:\/\//i.test(address) ? parseUrl(address) : undefined;
  return url && isSitePattern(siteOf(url)) ? [siteOf(url)] : [];
}

/** curl and wget also take an address without its scheme. */
const bareAddress = /^(?:localhost|[\d.]{7,15})(?::\d+)?(?:\/|$)|^(?:[\w-]+\.)+(?:com|org|net|io|dev)(?::\d+)?(?:\/|$)/;

/** The sites that this command is going to ask for. */
export function hostsOf(typed: Words, sources: Sources): string[] {
  const words = spelledOut(typed);
  if (words.includes('--offline') || words.includes('--no-index')) return [];
  const families = downloads.filter(({ prefixes }) => isOneOf(words, prefixes));
  if (families.length === 0 && !fetches(words)) return [];
  const named = words.flatMap((word = '') =>
    siteIn(bareAddress.test(word) && families.length === 0 ? `http://${word}` : word.replace(/^--[\w-]+=|^git\+/, '')),
  );
  const replacesDefault = named.length > 0 && words.some((word) => /^(?:--registry|--index-url|-i$)/.test(word ?? ''));
  return [...named, ...(replacesDefault ? [] : families.flatMap(({ hosts }) => hosts(sources)).map(sitePattern))];
}

/** A server that the script starts in the background answers on the sandbox's own loopback. */
export const mayServe = (commands: SimpleCommand[]): boolean =>
  commands.some(({ words, background }) => background && !fetches(words));

export function loopbackPort(site: string): number | undefined {
  const url = parseUrl(site);
  if (!url || !['localhost', '127.0.0.1', '[::1]'].includes(url.hostname)) return undefined;
  return Number(url.port || (url.protocol === 'https:' ? 443 : 80));
}

/** Whether the command deletes folders whole. With `within`, only what could lie in that folder counts. */
export function deletesFolders(words: Words, within?: string): boolean {
  const program = programOf(words);
  if (is(words, 'git clean')) return !words.some((word) => /^-\w*n|^--dry-run$/.test(word ?? ''));
  if (program === 'find') return words.includes('-delete');
  if (program === 'rimraf') return true;
  if (program !== 'rm' || !words.some((word) => /^-[a-zA-Z]*[rR]|^--r/.test(word ?? ''))) return false;
  const isElsewhere = (path: string | undefined): boolean =>
    within !== undefined &&
    path !== undefined &&
    /^(?:\/(?!\.\.?(?:\/|$))[^/]+)+\/?$/.test(path) &&
    !path.startsWith('/proc/') &&
    !isWithin(within, path) &&
    !isWithin(path.replace(/\/$/, ''), within);
  const targets = words.slice(1).filter((word) => !word?.startsWith('-'));
  return targets.length === 0 || !targets.every(isElsewhere);
}

/** Whether `path` is known to lie outside `root`. Without `cwd`, a relative one may lie anywhere. */
function isOutside(path: string | undefined, root: string, cwd: string | undefined): boolean {
  const [first, ...rest] = path?.split('/') ?? [];
  // Policy does not know the home folder, only that the workspace's own path could go on from it.
  if (first === '~') return !rest.some((_, last) => root.endsWith(`/${rest.slice(0, last + 1).join('/')}`));
  const start = first === '' ? '' : cwd;
  if (path === undefined || start === undefined) return false;
  const names: string[] = [];
  for (const name of `${start}/${path}`.split('/')) {
    if (name === '..') names.pop();
    else if (name && name !== '.') names.push(name);
  }
  return !isWithin(root, `/${names.join('/')}`);
}

/** All else that a sandbox can write to is gone when it ends, so moving something there deletes it. */
export function movesOut(words: Words, root: string, cwd: string | undefined): boolean {
  if (programOf(words) !== 'mv') return false;
  const paths = words.slice(1).filter((word) => !word?.startsWith('-'));
  const to = words.includes('-t') ? words[words.indexOf('-t') + 1] : paths.at(-1);
  return isOutside(to, root, cwd) && paths.some((path) => !isOutside(path, root, cwd));
}
