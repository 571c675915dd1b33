// Ends everything that a command started.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { systemPath } from './system.ts';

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

const reap = `read _; kill -9 -"$1"
for file in $(grep -lzx "$2" /proc/[0-9]*/environ); do pid=\${file#/proc/}; kill -9 "\${pid%/*}"; done`;

/**
 * Returns a function that ends a command outside the sandbox. A process of its own does that when its input closes,
 * which also happens if the host is killed.
 */
export function reaperFor(leader: number, mark: string): () => void {
  const reaper = spawn('/bin/sh', ['-c', reap, 'reaper', `${leader}`, `${markName}=${mark}`], {
    env: { PATH: systemPath },
    cwd: '/',
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  reaper.on('error', () => kill(-leader));
  return () => {
    kill(-leader);
    reaper.stdin.destroy();
  };
}
