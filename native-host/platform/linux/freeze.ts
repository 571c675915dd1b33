// Stops a sandbox's processes for a moment, without its shell taking a job for suspended.
import { kill } from '../kill.ts';
import { childrenOf, statOf } from './processes.ts';

/** How long the host waits, in all, for shells to stop. */
const maxWaitMs = 50;
const cell = new Int32Array(new SharedArrayBuffer(4));

interface Parent {
  pid: number;
  group: string | undefined;
}

const isStill = (pid: number): boolean => /[TtZX]/.test(statOf(pid)?.state ?? 'X');

/** Returns the function that lets them go on. A job that was suspended before stays so. */
export function freeze(first: number): () => void {
  const deadline = performance.now() + maxWaitMs;
  const stopped = new Set<number>();
  /** Parents come first. `shell` is that of a job's first process. Process 1 has no jobs. */
  const walk = (visit: (pid: number, shell: number | undefined) => void, pid = first, parent?: Parent): void => {
    const { state, group } = statOf(pid) ?? {};
    if (state !== 'T' || stopped.has(pid))
      visit(pid, parent?.group === group || parent?.pid === first ? undefined : parent?.pid);
    for (const child of childrenOf(pid)) walk(visit, child, { pid, group });
  };
  const stop = (pid: number): void => {
    kill(pid, 'SIGSTOP');
    stopped.delete(pid);
    stopped.add(pid);
  };
  // A shell that still runs would hear of its job's stop, and take the terminal back. The job's children need not wait.
  walk((pid, shell) => {
    if (shell === undefined || isStill(shell)) stop(pid);
  });
  walk((pid, shell) => {
    while (shell !== undefined && !isStill(shell) && performance.now() < deadline) Atomics.wait(cell, 0, 0, 0.05);
    stop(pid);
  });
  return () => {
    for (const pid of [...stopped].reverse()) kill(pid, 'SIGCONT');
  };
}
