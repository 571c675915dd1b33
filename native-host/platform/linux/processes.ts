// A tree of processes, as /proc shows it.
import { readdirSync, readFileSync } from 'node:fs';
import { attempt } from '../../base/attempt.ts';

/** Empty once the process has gone. */
export const readProc = (path: string): string => attempt(() => readFileSync(path, 'latin1')) ?? '';

export const threadsOf = (pid: number): string[] =>
  (attempt(() => readdirSync(`/proc/${pid}/task`)) ?? []).map((thread) => `/proc/${pid}/task/${thread}`);

export const childrenOf = (pid: number): number[] =>
  threadsOf(pid).flatMap((thread) => (readProc(`${thread}/children`).match(/\d+/g) ?? []).map(Number));

/** Parents come first. */
export function processesFrom(first: number): number[] {
  const pids = [first];
  for (const pid of pids) pids.push(...childrenOf(pid));
  return pids;
}

export function statOf(pid: number): { state: string; group: string } | undefined {
  const [, state, group] = /^.*\) (\S) \d+ (\d+) /s.exec(readProc(`/proc/${pid}/stat`)) ?? [];
  return state && group ? { state, group } : undefined;
}
