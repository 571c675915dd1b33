import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { messageOf } from '../../protocol/errors.ts';
import { baseMounts, trustedPath } from './system.ts';

export interface Bubblewrap {
  works: true;
  program: string;
  /** The arguments that cut a command off from everything but its mounts. */
  isolation: string[];
}

export interface NoSandbox {
  works: false;
  problem: string;
  fix: string;
}

export const runProgram = promisify(execFile);

export const findProgram = (name: string, workspaces: string[]): string | null =>
  which.sync(name, { path: trustedPath(workspaces).join(delimiter), nothrow: true });

/** Tries the sandbox for real, since a kernel or AppArmor can forbid what is installed. */
export async function probeSandbox(workspaces: string[] = []): Promise<Bubblewrap | NoSandbox> {
  const none = (problem: string, fix: string): NoSandbox => ({ works: false, problem, fix });
  if (process.platform !== 'linux') return none('The sandbox needs Linux.', 'Run Chaperone in Linux or WSL 2.');
  const program = findProgram('bwrap', workspaces);
  if (!program) return none('bubblewrap is not installed.', 'Install the package bubblewrap.');
  try {
    const options = { env: {}, timeout: 20_000 };
    const { stdout: help } = await runProgram(program, ['--help'], options);
    if (!help.includes('--bind-fd')) return none('This bubblewrap lacks --bind-fd.', 'Update the package bubblewrap.');
    const isolation = ['--unshare-all', '--unshare-user', '--die-with-parent', '--cap-drop', 'ALL'];
    // In a namespace of its own, a command could rename what is mounted read-only.
    if (help.includes('--disable-userns')) isolation.push('--disable-userns');
    await runProgram(program, [...isolation, ...baseMounts(), '--proc', '/proc', '/bin/sh', '-c', ':'], options);
    return { works: true, program, isolation };
  } catch (error) {
    const cause = /^bwrap: .*/m.exec(messageOf(error))?.[0] ?? 'it gave no reason';
    return none(
      `bubblewrap cannot make a sandbox here (${cause}).`,
      'Allow unprivileged user namespaces: on Ubuntu with an AppArmor profile for bwrap, in a container through its security options.',
    );
  }
}
