// The command line that starts a program in its sandbox, or outside one.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../install/package.ts';
import { firstPinDescriptor, type Pins } from './pins.ts';
import type { Bubblewrap } from './probe.ts';
import type { System } from './system.ts';

export const proxyPort = 13128;
const own = '/run/chaperone';
const firstCopyDescriptor = 10;

export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Setting {
  bash: string;
  /** The arguments for bash. */
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Confinement {
  bubblewrap: Bubblewrap;
  system: System;
  pins: Pins;
  workspace: string;
  gitIdentity: string;
  network: boolean;
  terminal: boolean;
  /** The folder of sockets, if the sandbox has a link. */
  link: string | undefined;
}

/** A child inherits the master side of every open terminal, and could type into them. */
const closeInherited = `for fd in /dev/fd/*; do fd=\${fd##*/}; ((fd > 2)) && eval "exec $fd>&-"; done`;

/** Process 1 outlives the program and nothing else does: bubblewrap returns only once all the others are gone. */
const firstProcess = (linked: boolean): string =>
  [
    'exec 3>&2 2>/dev/null',
    ...(linked ? [`read -r < <(exec "$0" ${own}/inside.mjs ${own}/link </dev/null 3>&-)`] : []),
    '"$@" 2>&3 3>&-',
    'exit',
  ].join('; ');

export const unconfined = ({ bash, args, cwd, env }: Setting): Launch => ({
  file: bash,
  args: ['--norc', '-c', `${closeInherited}; exec "$0" "$@"`, bash, ...args],
  cwd,
  env,
});

export function confined({ bash, args, cwd, env }: Setting, confinement: Confinement): Launch {
  const { bubblewrap, system, pins, workspace, network, link } = confinement;
  const gitConfig = `${confinement.gitIdentity}\n[core]\nexcludesFile = ${own}/hidden`;
  // `git add -A` would stop at a file that it cannot open.
  const hidden = pins.hidden.map((path) => path.slice(workspace.length).replace(/[\\*?[\s]/g, '\\$&')).join('\n');
  const reopen = [
    ...system.copies.map((path, at) => `${firstCopyDescriptor + at}<${path}`),
    ...pins.descriptors.map((fd, at) => `${firstPinDescriptor + at}</proc/${process.pid}/fd/${fd}`),
  ];
  const launcher = `${closeInherited}; exec "\${@:3}" 8<<<"$1" 9<<<"$2" ${reopen.join(' ')}`;
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const local = 'localhost,127.0.0.1,::1';
  const sandbox = [
    ...[bubblewrap.program, ...bubblewrap.isolation, '--as-pid-1', ...(confinement.terminal ? [] : ['--new-session'])],
    // Root could otherwise write to /proc/sys, which needs no capability.
    ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...(homedir() === '/' ? [] : ['--tmpfs', homedir()]),
    ...system.mounts,
    ...system.copies.flatMap((path, at) => ['--file', `${firstCopyDescriptor + at}`, path]),
    // A download needs to write where the cache would be.
    ...(network ? [] : system.caches),
    ...['--file', '8', '/etc/gitconfig', '--file', '9', `${own}/hidden`],
    ...(link
      ? ['--ro-bind', link, `${own}/link`, '--ro-bind', join(packageRoot, 'dist/inside.js'), `${own}/inside.mjs`]
      : []),
    ...pins.mounts,
    ...['--remount-ro', '/', '--chdir', cwd],
  ];
  const program = [bash, '--norc', '-c', firstProcess(link !== undefined), process.execPath, bash, ...args];
  const proxied = { http_proxy: proxy, https_proxy: proxy, no_proxy: local };
  const shouted = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: local, NODE_USE_ENV_PROXY: '1' };
  return {
    file: bash,
    args: ['--norc', '-c', launcher, 'sandbox', gitConfig, hidden, ...sandbox, ...program],
    cwd: '/',
    env: network ? { ...env, ...proxied, ...shouted } : env,
  };
}
