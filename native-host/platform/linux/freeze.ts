// Stops a sandbox's processes for a moment, without its shell taking a job for suspended.
import { kill } from '../kill.ts';
import { childrenOf, statOf } from './processes.ts';

/** How long the host waits, in all, for shells to stop. */
const maxWaitMs = 50;
const cell = new Int32Array(new SharedArrayBuffer(4));

const isStill = (pid: number): boolean => /[TtZX]/.test(statOf(pid)?.state ?? 'X');

/** Returns the function that lets them go on. A job that was suspended before stays so. */
export function freeze(first: number): () => void {
  const deadline = performance.now() + maxWaitMs;
  const stopped: number[] = [];
  const stop = (pid: number, parent?: { pid: number; group: string }): void => {
    const stat = statOf(pid);
    if (!stat) return;
    // A shell that is not stopped yet would hear of its job's stop, and take the terminal back.
    if (parent && parent.group !== stat.group)
      while (!isStill(parent.pid) && performance.now() < deadline) Atomics.wait(cell, 0, 0, 0.05);
    if (stat.state !== 'T') {
      kill(pid, 'SIGSTOP');
      stopped.push(pid);
    }
    // With a signal pending, it completes no further fork.
    for (const child of childrenOf(pid)) stop(child, { pid, group: stat.group });
  };
  stop(first);
  return () => {
    for (const pid of stopped.toReversed()) kill(pid, 'SIGCONT');
  };
}
