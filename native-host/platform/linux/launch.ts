// The command line that starts a program in its sandbox.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { packageRoot } from '../../base/package.ts';
import type { Limits } from '../../policy/limits.ts';
import type { Confinement, Launch, Setting } from '../sandbox.ts';
import { closeInherited, insideJob, proxyPort } from '../sandbox.ts';
import { ramDisk, taskLimit } from './limits.ts';
import type { System } from './mounts.ts';
import type { Pins } from './pins.ts';

const own = '/run/chaperone';
const firstCopyDescriptor = 10;

export interface Bubblewrap {
  program: string;
  /** The arguments that cut a command off from everything but its mounts. */
  isolation: string[];
  /** It takes `--size`, from version 0.7 on. */
  canSize: boolean;
  system: System;
}

/**
 * Process 1 outlives the program and nothing else does: bubblewrap returns only once all the others are gone. After a
 * TERM it waits for them.
 */
const firstProcess = ({ link, hold, limits }: Confinement): string =>
  [
    'exec 3>&2 2>/dev/null',
    'trap closing=1 TERM',
    ...taskLimit(limits),
    ...(hold ? ['echo >&5', 'read -ru 6', 'exec 5>&- 6<&-'] : []),
    ...(link ? [`read -r < <(exec "$0" ${own}/inside.mjs ${own}/link </dev/null 3>&-)`] : []),
    '"$@" 2>&3 3>&-',
    'status=$?',
    'while [[ $closing ]] && kill -0 -1; do sleep 0.02; done',
    'exit $status',
  ].join('; ');

/** Package managers that keep their cache outside ~/.cache. */
const cacheVariables = (home: string): Record<string, string> => ({
  npm_config_cache: `${home}/.cache/npm`,
  BUN_INSTALL_CACHE_DIR: `${home}/.cache/bun`,
  YARN_GLOBAL_FOLDER: `${home}/.cache/yarn-berry`,
  GRADLE_USER_HOME: `${home}/.cache/gradle`,
  GOFLAGS: '-modcacherw',
  ...(!existsSync(`${home}/go/pkg/mod`) && { GOMODCACHE: `${home}/.cache/go-mod` }),
});

/**
 * /tmp and HOME. Where a shared one leads to a mount, the first folder on the way is each command's own: another
 * command could otherwise put a symlink there.
 */
function scratchMounts(
  { machine, shares = {}, caches }: Confinement,
  later: string[],
  sizes: Limits | undefined,
): string[] {
  const home = homedir();
  const mounts = (folder: string, shared: string | false | undefined, inside: string[]): string[] => {
    const size = folder === '/tmp' ? sizes?.tmpMegabytes : sizes?.homeMegabytes;
    if (!shared) return ramDisk(folder, size);
    const below = inside.filter((path) => path.startsWith(`${folder}/`)).map((path) => path.slice(folder.length + 1));
    const firsts = new Set(below.filter((path) => path.includes('/')).map((path) => path.replace(/\/.*/s, '')));
    const ways = [...firsts].filter((name) => !below.includes(name) && name !== '.cache');
    return ['--bind', shared, folder, ...ways.flatMap((name) => ramDisk(`${folder}/${name}`, size))];
  };
  return [
    // /dev is a RAM disk too.
    ...ramDisk('/dev/shm', sizes?.tmpMegabytes),
    ...['--remount-ro', '/dev'],
    ...mounts('/tmp', shares.tmp && machine?.tmp, [home, ...later]),
    ...(home === '/' ? [] : mounts(home, shares.home && machine?.home, later)),
    ...(shares.tmp && !shares.home ? ramDisk(`${own}/tmp`, sizes?.tmpMegabytes) : []),
    ...(caches && home !== '/' ? ['--bind', caches, `${home}/.cache`] : []),
  ];
}

export function confined(
  { bash, args, cwd, env }: Setting,
  confinement: Confinement,
  bubblewrap: Bubblewrap,
  pins: Pins,
): Launch {
  const { network, link, client, folder, machine, shares = {}, hold, caches } = confinement;
  const system = client ? bubblewrap.system.forClient(client) : bubblewrap.system;
  const launcher = [
    closeInherited,
    ...system.copies.map((path, at) => `exec ${firstCopyDescriptor + at}<${path}`),
    ...pins.openings,
    ...(hold ? [`exec 5>/proc/${process.pid}/fd/${hold.ready} 6</proc/${process.pid}/fd/${hold.go}`] : []),
    'exec "$@"',
  ].join('; ');
  // Without it, the launcher and nsenter load no locale.
  const { LANG, ...rest } = env;
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const local = 'localhost,127.0.0.1,::1';
  const sandbox = [
    ...(machine?.enter ?? []),
    ...[bubblewrap.program, ...bubblewrap.isolation, '--as-pid-1', ...(confinement.terminal ? [] : ['--new-session'])],
    ...(machine ? ['--uid', `${process.getuid?.()}`, '--gid', `${process.getgid?.()}`] : []),
    // The network that is kept is the machine's, which has nothing but a loopback.
    ...(machine && shares.loopback ? ['--share-net'] : []),
    // Root could otherwise write to /proc/sys, which needs no capability.
    ...['--proc', '/proc', '--remount-ro', '/proc', '--dev', '/dev'],
    ...scratchMounts(
      confinement,
      [...system.mounts, ...system.caches, ...pins.mounts],
      bubblewrap.canSize ? confinement.limits : undefined,
    ),
    ...system.mounts,
    ...system.copies.flatMap((path, at) => ['--file', `${firstCopyDescriptor + at}`, path]),
    // A download needs to write where the cache would be.
    ...(network ? [] : system.caches),
    ...(folder
      ? ['--ro-bind', `${folder}/given`, insideJob.given, '--symlink', `${insideJob.given}/config`, '/etc/gitconfig']
      : []),
    ...(folder && machine ? ['--bind', `${folder}/settings`, insideJob.settings] : []),
    ...(link
      ? ['--ro-bind', link, `${own}/link`, '--ro-bind', join(packageRoot, 'dist/inside.js'), `${own}/inside.mjs`]
      : []),
    ...pins.mounts,
    ...['--remount-ro', '/', '--chdir', cwd],
    ...(LANG ? ['--setenv', 'LANG', LANG] : []),
  ];
  const program = [bash, '--norc', '-c', firstProcess(confinement), process.execPath, bash, ...args];
  const proxied = { http_proxy: proxy, https_proxy: proxy, no_proxy: local };
  const shouted = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: local, NODE_USE_ENV_PROXY: '1' };
  return {
    file: bash,
    args: ['--norc', '-c', launcher, 'sandbox', ...sandbox, ...program],
    cwd: '/',
    env: {
      ...system.env,
      ...(caches && cacheVariables(homedir())),
      ...(shares.tmp && !shares.home && { TMPDIR: `${own}/tmp` }),
      ...rest,
      ...(network && { ...proxied, ...shouted }),
    },
  };
}
