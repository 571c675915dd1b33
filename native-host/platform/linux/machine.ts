// Namespaces that sandboxes start from: a loopback, /tmp and HOME that they share, and a user namespace above their
// own, from which the host can add a mount to one that is running. Descriptors keep them alive, and no process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { execa } from 'execa';
import type { Limits } from '../../policy/limits.ts';
import { findProgram } from '../programs.ts';
import type { Machine } from '../sandbox.ts';
import { ramDisk } from './limits.ts';

const startMs = 20_000;

/** Undefined where this system cannot nest namespaces. Commands then share nothing. */
export async function openMachine(
  bubblewrap: string,
  folder: string,
  workspaces: string[],
  sizes: Limits | undefined,
): Promise<Machine | undefined> {
  const [nsenter, mount] = ['nsenter', 'mount'].map((name) => findProgram(name, workspaces));
  if (!nsenter || !mount) return undefined;
  const [tmp, home] = [`${folder}/tmp`, `${folder}/home`];
  for (const path of [tmp, home]) mkdirSync(path, { recursive: true, mode: 0o700 });
  const holder = execa(
    bubblewrap,
    [
      ...['--unshare-user', '--unshare-net', '--uid', '0', '--gid', '0', '--die-with-parent', '--dev-bind', '/', '/'],
      ...ramDisk(tmp, sizes?.tmpMegabytes),
      ...ramDisk(home, sizes?.homeMegabytes),
      ...['/bin/sh', '-c', 'echo $$; read -r _'],
    ],
    { extendEnv: false, cwd: '/', reject: false, timeout: startMs },
  );
  const descriptors: number[] = [];
  const close = (): void => {
    for (const descriptor of descriptors.splice(0)) closeSync(descriptor);
  };
  try {
    const [pid] = await Promise.race([once(holder.stdout, 'data'), holder.then(() => [])]);
    const [user, mounts, net] = ['user', 'mnt', 'net'].map((name) => {
      descriptors.push(openSync(`/proc/${Number.parseInt(`${pid}`, 10)}/ns/${name}`, 'r'));
      return `/proc/${process.pid}/fd/${descriptors.at(-1)}`;
    });
    const asOwner = [nsenter, `--user=${user}`, '--preserve-credentials'];
    const enter = [...asOwner, `--mount=${mounts}`, `--net=${net}`];
    const trial = [...enter.slice(1), bubblewrap, '--unshare-user', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'];
    await execa(nsenter, trial, { extendEnv: false, cwd: '/', timeout: startMs });
    return {
      enter,
      tmp,
      home,
      close,
      mount: async (pid, args, descriptor) => {
        // The sandbox's own /proc does not know this process, so a descriptor is named from the host's.
        const command = [...asOwner.slice(1), `--mount=/proc/${pid}/ns/mnt`, '--wd=/proc', mount, '-n', '-c', ...args];
        const stdin = descriptor === undefined ? 'ignore' : descriptor;
        // Not through execa, which was measured to add 3 ms to each command with git.
        const child = spawn(nsenter, command, { env: {}, stdio: [stdin, 'ignore', 'ignore'], timeout: startMs });
        if ((await once(child, 'exit'))[0] !== 0) throw new Error('The mount failed.');
      },
    };
  } catch {
    close();
    return undefined;
  } finally {
    holder.stdin.end();
    await holder;
  }
}
