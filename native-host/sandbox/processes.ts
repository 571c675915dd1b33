// Ends everything that a command started.
import { readdirSync, readFileSync } from 'node:fs';

/** Marks the processes of a command outside the sandbox, which may leave their process group. */
export const markName = 'CHAPERONE_COMMAND';

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

/** Empty for a process that is gone or is somebody else's. */
function procFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return '';
  }
}

/** The kernel ends a sandbox with its process 1, and bubblewrap then exits once nothing is left in it. */
export function killSandbox(bubblewrap: number): void {
  kill(Number.parseInt(procFile(`${bubblewrap}/task/${bubblewrap}/children`), 10) || bubblewrap);
}

export function killMarked(leader: number, mark: string): void {
  kill(-leader);
  const pids = process.platform === 'linux' ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  for (const pid of pids) if (procFile(`${pid}/environ`).includes(`${markName}=${mark}\0`)) kill(Number(pid));
}
