// The process table, and which of its entries belong to a data home.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { findHome, type Home } from '../home.ts';

export interface Process {
  pid: number;
  parent: number;
  /** Tells a process from a later one with the same id. */
  started: string;
  argv: string[];
  env: Record<string, string>;
  cwd?: string | undefined;
}

export interface OwnProcess extends Process {
  role: 'client' | 'host' | 'browser' | 'child';
}

/** For what can vanish or be withheld at any moment, such as an entry in /proc. */
export function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

const variables = (pairs: string[]): Record<string, string> =>
  Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));

function fromProc(pid: string): Process | undefined {
  if (statSync(`/proc/${pid}`).uid !== process.getuid?.()) return undefined;
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  const list = (name: string): string[] =>
    attempt(() => readFileSync(`/proc/${pid}/${name}`, 'utf8').split('\0').filter(Boolean)) ?? [];
  return {
    pid: Number(pid),
    parent: Number(fields[1]),
    started: fields[19] ?? '',
    argv: list('cmdline'),
    env: variables(list('environ')),
    cwd: attempt(() => readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, '')),
  };
}

/** On macOS, `ps -E` prints the environment after the command. */
function fromPs(): Process[] {
  const table = execFileSync('/bin/ps', ['-xwwE', '-o', 'pid=,ppid=,lstart=,command='], { maxBuffer: 1 << 28 });
  return [...String(table).matchAll(/^ *(\d+) +(\d+) +(.+? \d{4}) +(.*)$/gm)].map(([, pid, parent, started, rest]) => {
    const [command = '', ...pairs] = String(rest).split(/ (?=[A-Za-z_]\w*=)/);
    const argv = command.split(/ (?=[-/]|\w+(?: |$))/);
    return { pid: Number(pid), parent: Number(parent), started: String(started), argv, env: variables(pairs) };
  });
}

/** This user's live processes, without the current one and those that it runs under. */
export function processTable(): Process[] {
  const all =
    process.platform === 'linux'
      ? readdirSync('/proc').flatMap((pid) => (/^\d+$/.test(pid) && attempt(() => fromProc(pid))) || [])
      : fromPs();
  const byId = new Map(all.map((entry) => [entry.pid, entry]));
  for (let entry = byId.get(process.pid); entry; entry = byId.get(entry.parent)) byId.delete(entry.pid);
  return [...byId.values()];
}

/** A Node program as its script and the arguments after it. Any other command stays as it is. */
function commandOf(argv: string[]): string[] {
  const script = argv.findIndex((word, at) => at > 0 && !word.startsWith('-'));
  return /^node[\w.-]*$/.test(basename(argv[0] ?? '')) && script > 0 ? argv.slice(script) : argv;
}

/** A process that has set its own title, as Chromium's do, has its whole command in the first word. */
export const programOf = (argv: string[]): string => basename(commandOf(argv)[0]?.split(' --')[0] ?? '');

function roleOf({ argv, env, cwd }: Process, home: Home): OwnProcess['role'] | undefined {
  const [script = '', command = ''] = commandOf(argv);
  const servesHome = (): boolean => {
    const typed = env.CHAPERONE_HOME?.trim();
    const CHAPERONE_HOME = typed && !typed.startsWith('~') ? resolve(cwd ?? '/', typed) : typed;
    return Boolean(typed || env.HOME) && real(findHome({ ...env, CHAPERONE_HOME }).root) === real(home.root);
  };
  if (script.endsWith('/dist/host.js') && env.CHAPERONE_HOME && servesHome()) return 'host';
  const lasts = ['mcp', 'start', 'login', 'call'].includes(command);
  if (/^chaperone(?:\.js)?$/.test(basename(script)) && lasts && servesHome()) return 'client';
  // Chromium overwrites its environment with its title.
  const onProfile = argv.join(' ').includes('--user-data-dir=') && cwd === real(home.browserHome);
  return onProfile || env.HOME === home.browserHome ? 'browser' : undefined;
}

/** The processes that are verified to serve this data home, and all that they have started. */
export function ownProcesses(home: Home, table = processTable()): OwnProcess[] {
  const own = table.flatMap((entry): OwnProcess[] => {
    const role = roleOf(entry, home);
    return role ? [{ ...entry, role }] : [];
  });
  for (const { pid, role } of own) {
    const children = table.filter((entry) => entry.parent === pid && !own.some((known) => known.pid === entry.pid));
    own.push(...children.map((child): OwnProcess => ({ ...child, role: role === 'browser' ? role : 'child' })));
  }
  return own;
}
