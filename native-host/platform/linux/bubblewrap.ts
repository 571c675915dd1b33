import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../../protocol/errors.ts';
import { attempt } from '../../base/attempt.ts';
import { kill } from '../kill.ts';
import { findProgram, runProgram, systemPath } from '../programs.ts';
import type { NoSandbox, Sandbox } from '../sandbox.ts';
import { activityOf, folderOf, portsOpenTo, terminate } from './activity.ts';
import { freeze } from './freeze.ts';
import type { Bubblewrap } from './launch.ts';
import { confined } from './launch.ts';
import { SandboxGauge } from './limits.ts';
import { openMachine } from './machine.ts';
import { baseMounts, surveySystem } from './mounts.ts';
import { openReal, Pins } from './pins.ts';
import { namespaceRemedy } from './remedies.ts';

const probeMs = 20_000;

/** The kernel ends a sandbox with its process 1, and bubblewrap then exits once nothing is left in it. */
function firstProcessOf(bubblewrap: number): number {
  const children = attempt(() => readFileSync(`/proc/${bubblewrap}/task/${bubblewrap}/children`, 'latin1')) ?? '';
  return Number.parseInt(children, 10) || bubblewrap;
}

function sandboxOf(bubblewrap: Bubblewrap, workspaces: string[]): Sandbox {
  const { program, isolation, canSize } = bubblewrap;
  return {
    works: true,
    program,
    kill: (pid) => kill(firstProcessOf(pid)),
    interrupt: (pid) => kill(-firstProcessOf(pid), 'SIGINT'),
    terminate: (pid) => terminate(firstProcessOf(pid)),
    activity: (pid, workspace) => activityOf(firstProcessOf(pid), workspace),
    freeze: (pid) => freeze(firstProcessOf(pid)),
    folder: (pid) => folderOf(firstProcessOf(pid)),
    ports: (pid) => portsOpenTo(firstProcessOf(pid)),
    gauge: (pid) => new SandboxGauge(() => firstProcessOf(pid)),
    sizesScratch: canSize,
    openMachine: (folder, limits) => openMachine(program, folder, workspaces, canSize ? limits : undefined),
    pin: (paths) => {
      const pins = new Pins(paths);
      const { inodes, hidden, standIns } = pins;
      return {
        inodes,
        hidden,
        standIns,
        cover: (path, covering) => pins.cover(path, { ...covering, pid: firstProcessOf(covering.pid) }),
        remindWatchers: (path) => pins.remindWatchers(path),
        close: () => pins.close(),
        launch: (setting, confinement) => confined(setting, confinement, bubblewrap, pins),
      };
    },
    runOn: async (folders, script, args, { readOnly = [], input = '', timeoutMs } = {}) => {
      const opened: number[] = [];
      try {
        // By descriptor, since a command could swap one of them for a symlink.
        const binds = [...readOnly, ...folders].flatMap((folder) => {
          opened.push(openReal(folder));
          return [folders.includes(folder) ? '--bind-fd' : '--ro-bind-fd', `${opened.length + 2}`, folder];
        });
        // The C library needs /proc to set a mode.
        const mounts = [
          ...bubblewrap.system.mounts,
          ...binds,
          '--proc',
          '/proc',
          '--remount-ro',
          '/proc',
          '--dev',
          '/dev',
        ];
        const powers = ['--uid', '0', '--gid', '0', '--cap-add', 'CAP_DAC_OVERRIDE', '--new-session'];
        // Not through execa, which was measured to add 3 ms, and a git command waits for several of these.
        const child = spawn(program, [...isolation, ...powers, ...mounts, 'bash', '-c', script, '-', ...args], {
          env: { PATH: systemPath },
          cwd: '/',
          stdio: ['pipe', 'pipe', 'ignore', ...opened],
          timeout: timeoutMs,
        });
        child.stdin?.on('error', () => {}).end(input);
        const [output, [status]] = await Promise.all([child.stdout ? text(child.stdout) : '', once(child, 'exit')]);
        if (status !== 0) throw new Error(`A script in the sandbox ended with ${status}.`);
        return output;
      } finally {
        for (const descriptor of opened) closeSync(descriptor);
      }
    },
  };
}

/** Tries the sandbox for real, since a kernel or AppArmor can forbid what is installed. */
export async function openBubblewrap(workspaces: string[], dataHome: string): Promise<Sandbox | NoSandbox> {
  const none = (problem: string, fix: string): NoSandbox => ({ works: false, problem, fix });
  const program = findProgram('bwrap', workspaces);
  if (!program) return none('bubblewrap is not installed.', 'Install the package bubblewrap.');
  try {
    const help = await runProgram(program, ['--help'], {}, probeMs);
    if (!help.includes('--bind-fd')) return none('This bubblewrap lacks --bind-fd.', 'Update the package bubblewrap.');
    const isolation = ['--unshare-all', '--unshare-user', '--die-with-parent', '--cap-drop', 'ALL'];
    // In a namespace of its own, a command could rename what is mounted read-only.
    if (help.includes('--disable-userns')) isolation.push('--disable-userns');
    await runProgram(program, [...isolation, ...baseMounts(), '--proc', '/proc', '/bin/sh', '-c', ':'], {}, probeMs);
    return sandboxOf(
      { program, isolation, canSize: help.includes('--size'), system: surveySystem(workspaces, dataHome) },
      workspaces,
    );
  } catch (error) {
    const cause = /^bwrap: .*/m.exec(messageOf(error))?.[0] ?? 'it gave no reason';
    return none(`bubblewrap cannot make a sandbox here (${cause}).`, namespaceRemedy(program));
  }
}
