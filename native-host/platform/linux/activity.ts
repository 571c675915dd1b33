// What a sandbox's processes are doing, as /proc shows it. They all descend from its process 1.
import { readlinkSync, statfsSync } from 'node:fs';
import { attempt } from '../../base/attempt.ts';
import { kill } from '../kill.ts';
import type { Activity, Writes } from '../sandbox.ts';
import { processesFrom, readProc as read, threadsOf } from './processes.ts';

const maxThreads = 100;
/** ext4, XFS, Btrfs and F2FS, which count for each process the pages that it is the first to change. */
const countingFileSystems = [0xef53, 0x58465342, 0x9123683e, 0xf2f52010];

/** A process takes over the counts of each child that ends. */
function writesOf(pids: number[], folder: string): Writes {
  const isCounted = countingFileSystems.includes(attempt(() => statfsSync(folder).type) ?? 0);
  const writes = { toNewFiles: 0, toAnyFile: 0 };
  for (const pid of pids) {
    const counts = read(`/proc/${pid}/io`);
    const count = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(counts)?.[1] ?? 0);
    const toFiles = count(isCounted ? 'write_bytes' : 'wchar');
    writes.toNewFiles += toFiles;
    // `wchar` includes output and pipes, on which the threads of an idle server never stop talking.
    writes.toAnyFile += toFiles + (threadsOf(pid).length === 1 ? count('wchar') : 0);
  }
  return writes;
}

/** A thread that has run and sleeps again has been switched out once more. Undefined unless it sleeps. */
function sleepOf(thread: string): string | undefined {
  const status = read(`${thread}/status`);
  return /^State:\t[STZ]/m.test(status) ? status.match(/_ctxt_switches:.*/g)?.join() : undefined;
}

export function activityOf(first: number, workspace: string): Activity {
  const pids = processesFrom(first);
  // Main threads come first, since a watcher's is the one that wakes.
  const threads = [...new Set([...pids.map((pid) => `/proc/${pid}/task/${pid}`), ...pids.flatMap(threadsOf)])];
  const sleeps = threads.length > maxThreads ? [] : threads.map(sleepOf);
  return {
    hasSleptSince: () =>
      threads.every((thread, at) => sleeps[at] !== undefined && sleepOf(thread) === sleeps[at]) &&
      processesFrom(first).flatMap(threadsOf).length === threads.length,
    isBusy: threads.some((_, at) => sleeps[at] === undefined),
    writes: writesOf(pids, workspace),
    runsGit: pids.some((pid) => read(`/proc/${pid}/comm`) === 'git\n'),
  };
}

/** The program is the last child of process 1: a link starts before it. */
export const folderOf = (first: number): string | undefined =>
  attempt(() => readlinkSync(`/proc/${read(`/proc/${first}/task/${first}/children`).trim().split(' ').at(-1)}/cwd`));

/** The TCP ports that answer in this process's network. */
export const portsOpenTo = (pid: number): number[] =>
  ['tcp', 'tcp6'].flatMap((table) =>
    [...read(`/proc/${pid}/net/${table}`).matchAll(/^\s*\d+: \w+:(\w+) \S+ 0A /gm)].map(([, port = '']) =>
      Number.parseInt(port, 16),
    ),
  );

/** An interactive shell ignores TERM, and would pass a HUP on to its jobs while they clean up. */
export function terminate(first: number): void {
  for (const pid of processesFrom(first)) {
    kill(pid, pid !== first && read(`/proc/${pid}/cmdline`).endsWith('\0+H\0-i\0') ? 'SIGKILL' : 'SIGTERM');
    kill(pid, 'SIGCONT');
  }
}
