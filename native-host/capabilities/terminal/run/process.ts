// A client's process, on a terminal of its own or on pipes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { deferred } from '../../../../protocol/async.ts';
import type { Size, Stream } from '../../../../protocol/run.ts';
import type { Launch } from '../../../platform/sandbox.ts';
import type { Pipes } from '../sandbox/pipes.ts';

/** Resolves once the bytes are written. */
export type Show = (stream: Stream, bytes: Buffer) => Promise<unknown>;

export interface ClientProcess {
  pid: number | undefined;
  /** The exit status as a shell would give it, once all its output has been passed on. */
  exited: Promise<number>;
  write(bytes: Buffer): Promise<void> | void;
  endInput?(): void;
  resize?(size: Size): void;
}

/** The client is held back while this much waits for the owner's terminal. */
const maxBacklog = 4_000_000;

/** The client becomes the terminal's foreground job, so that Ctrl-C reaches it and not the sandbox around it. */
const asForegroundJob = [
  'exec 3>&2 2>/dev/null',
  'trap "exit 130" INT',
  // No shell is there to wake it after Ctrl-Z, so it goes on at once. Bash would break out of a loop here.
  'wake() { [[ $(jobs -s) ]] || exit $1; fg >/dev/null; wake $?; }',
  '"$@" 2>&3 3>&-',
  'wake $?',
].join('; ');

/** The arguments for bash, before the client's own. */
export const shellArguments = (onTerminal: boolean): string[] => [
  '--norc',
  ...(onTerminal ? ['-ic', asForegroundJob] : ['-c', 'exec "$@"']),
  'chaperone',
];

export async function startOnTerminal(
  { file, args, cwd, env }: Launch,
  size: Size,
  show: Show,
): Promise<ClientProcess> {
  const pty = (await import('@lydell/node-pty')).spawn(file, args, { ...size, cwd, env, encoding: null });
  let backlog = 0;
  pty.onData(async (data) => {
    backlog += data.length;
    if (backlog > maxBacklog) pty.pause();
    await show('stdout', Buffer.from(data));
    backlog -= data.length;
    if (backlog === 0) pty.resume();
  });
  const exited = deferred<number>();
  pty.onExit(({ exitCode, signal }) => exited.resolve(signal ? 128 + signal : exitCode));
  return {
    pid: pty.pid,
    exited: exited.promise,
    write: (bytes) => pty.write(bytes),
    resize: ({ cols, rows }) => pty.resize(cols, rows),
  };
}

export async function startOnPipes({ file, args, cwd, env }: Launch, pipes: Pipes, show: Show): Promise<ClientProcess> {
  const [stdin, stdout, stderr] = [await pipes.take(), await pipes.take(), await pipes.take()];
  const theirs = [stdin.read, stdout.write, stderr.write];
  // Not through execa, whose types take no descriptors of the caller's as these three.
  const child = spawn(file, args, { cwd, env, stdio: theirs, detached: true });
  for (const descriptor of theirs) closeSync(descriptor);
  // A client need not read its input.
  const input = new Socket({ fd: stdin.write, readable: false }).on('error', () => {});
  const pass = async (stream: Stream, fd: number): Promise<void> => {
    for await (const bytes of new Socket({ fd, writable: false })) await show(stream, bytes);
  };
  const ended = Promise.all([once(child, 'exit'), pass('stdout', stdout.read), pass('stderr', stderr.read)]);
  return {
    pid: child.pid,
    exited: ended
      .then(() => child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'])
      .finally(() => input.destroy()),
    write: (bytes) =>
      new Promise((written, failed) => input.write(bytes, (error) => (error ? failed(error) : written()))),
    endInput: () => input.end(),
  };
}
