// A sandbox, as any system has to provide it.
import type { Limits } from '../policy/limits.ts';
import type { Gauge } from './gauge.ts';

/** Where a sandbox with network finds its proxy, on its own loopback. */
export const proxyPort = 13128;
/** Where a sandbox sees the folder of its link. */
export const linkInSandbox = '/run/chaperone/link';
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

/** `fixed` can be written to, but not renamed, so that what is protected below it keeps its name. */
export type Protection = 'fixed' | 'readOnly' | 'hidden';

/** One path of a workspace. The workspace itself comes first, and parents come before what they hold. */
export interface Protected {
  path: string;
  protection: Protection;
  /** For a hidden file: its name in its repository, and whether git tracks it, plainly or through a filter. */
  inGit?: { name: string; isTracked: boolean; isFiltered: boolean };
}

/** Where a whole client under `chaperone run` finds its HOME, and the sockets and files that the host gives it. */
export const insideRun = { home: '/run/chaperone/home', link: '/run/chaperone/link' };

/** What a whole client has besides what a command has. */
export interface ClientMounts {
  /** The folder that is its HOME. */
  home: string;
  /** Programs and folders of them, which no agent can write to. */
  programs: string[];
}

/** Where a sandbox sees the two folders of its job: one that it reads, with git's `config`, and one that it writes. */
export const insideJob = { given: '/run/chaperone/given', settings: '/run/chaperone/settings' };

/** What sandboxes can share, and the host's hold on those that were started from it. */
export interface Machine {
  /** The start of a command line that runs the rest in it. */
  enter: string[];
  /** Folders that exist only in it. */
  tmp: string;
  home: string;
  /** Runs `mount` in the sandbox of this process, with `descriptor` as `self/fd/0`. */
  mount(pid: number, args: string[], descriptor?: number): Promise<void>;
  close(): void;
}

/** Counts that change when a sandbox writes. A command that means to can keep them still. */
export interface Writes {
  /** It misses more writes to a file that was written a moment ago. */
  toNewFiles: number;
  /** It misses fewer, and takes some output for a write. */
  toAnyFile: number;
}

export interface Activity {
  /** Whether nothing in the sandbox has run from then until now. */
  hasSleptSince(): boolean;
  isBusy: boolean;
  writes: Writes;
  runsGit: boolean;
}

/** A running sandbox. With `linkTo`, the path becomes a symlink to that. */
export interface Covering {
  pid: number;
  machine: Machine;
  folder: string;
  linkTo?: string | undefined;
}

export interface Confinement {
  limits?: Limits | undefined;
  client?: ClientMounts | undefined;
  /** The job's folder. */
  folder?: string | undefined;
  machine?: Machine | undefined;
  shares?: { loopback?: boolean; tmp?: boolean; home?: boolean };
  /** The folder of package caches. */
  caches?: string | undefined;
  /** The host's descriptors of two pipes. The sandbox writes to `ready` once it stands, then waits for a line on `go`. */
  hold?: { ready: number; go: number } | undefined;
  network: boolean;
  terminal: boolean;
  /** The folder of sockets, if the sandbox has a link. */
  link: string | undefined;
}

/** A workspace's protected paths, kept open while a sandbox uses them. */
export interface PinnedWorkspace {
  /** The inode at each path that is protected. */
  inodes: Map<string, number>;
  hidden: ReadonlyMap<string, string>;
  /** The names of the hidden files that git tracks. */
  standIns: string[];
  /** Protects one more path while the sandbox runs. False if it is not up yet, or the file has gone meanwhile. */
  cover?(path: Protected, covering: Covering): Promise<boolean>;
  /** Makes a watcher that read this file before it was covered read it again. */
  remindWatchers?(path: string): void;
  launch(setting: Setting, confinement: Confinement): Launch;
  close(): void;
}

export interface ScriptOptions {
  readOnly?: string[];
  input?: string;
  timeoutMs?: number;
}

export interface Sandbox {
  works: true;
  program: string;
  pin(paths: Protected[]): PinnedWorkspace;
  /** Ends the sandbox that was launched as this process, with all that is in it. */
  kill(pid: number): void;
  /** Does what Ctrl-C does, for a sandbox without a terminal. */
  interrupt(pid: number): void;
  /** Runs bash where it can write to these folders alone, and no mode is an obstacle. */
  runOn(folders: string[], script: string, args: string[], more?: ScriptOptions): Promise<string>;
  /** Asks its programs to end. It ends by itself once they have. */
  terminate?(pid: number): void;
  activity?(pid: number, workspace: string): Activity;
  /** Stops all its processes, until the function that is returned is called. */
  freeze?(pid: number): () => void;
  /** The working folder of its program. */
  folder?(pid: number): string | undefined;
  /** The ports that answer on its loopback. */
  ports?(pid: number): number[];
  /** Absent where the system cannot tell what a sandbox uses. */
  gauge?(pid: number): Gauge;
  /** Whether /tmp and HOME can be given a size. */
  sizesScratch?: boolean;
  /** `folder` is an empty one that the machine may use. */
  openMachine?(folder: string, limits: Limits): Promise<Machine | undefined>;
}

export interface NoSandbox {
  works: false;
  problem: string;
  fix: string;
}

/** A child inherits the master side of every open terminal, and could type into them. */
export const closeInherited = `for fd in /dev/fd/*; do fd=\${fd##*/}; ((fd > 2)) && eval "exec $fd>&-"; done`;

export const unconfined = ({ bash, args, cwd, env }: Setting): Launch => ({
  file: bash,
  args: ['--norc', '-c', `${closeInherited}; exec "$0" "$@"`, bash, ...args],
  cwd,
  env,
});
