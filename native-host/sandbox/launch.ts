// The command line that starts a program in its sandbox, or outside one.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../install/package.ts';
import type { Pins } from './pins.ts';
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

/** Git's config, excludes and attributes. They make it pass over hidden files, and see tracked ones as unchanged. */
function gitFiles({ gitIdentity, pins }: Confinement): string[] {
  const pattern = (name: string): string => `/${name.replace(/[\\*?[]/g, '\\$&').replace(/\s/g, '[[:space:]]')}`;
  return [
    [
      gitIdentity,
      `[core]\nexcludesFile = ${own}/excludes\nattributesFile = ${own}/attributes`,
      '[filter "hidden"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true',
    ],
    [...pins.hidden.values()].map(pattern),
    pins.standIns.map((name) => `${pattern(name)} filter=hidden`),
  ].map((lines) => lines.join('\n'));
}

export function confined({ bash, args, cwd, env }: Setting, confinement: Confinement): Launch {
  const { bubblewrap, system, pins, network, link } = confinement;
  const launcher = [
    closeInherited,
    ...system.copies.map((path, at) => `exec ${firstCopyDescriptor + at}<${path}`),
    ...pins.openings,
    `exec "\${@:4}" 7<<<"$1" 8<<<"$2" 9<<<"$3"`,
  ].join('; ');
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
    ...['--file', '7', '/etc/gitconfig', '--file', '8', `${own}/excludes`, '--file', '9', `${own}/attributes`],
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
    args: ['--norc', '-c', launcher, 'sandbox', ...gitFiles(confinement), ...sandbox, ...program],
    cwd: '/',
    env: network ? { ...env, ...proxied, ...shouted } : env,
  };
}
