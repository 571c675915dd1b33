// The host's end of a sandbox's loopback: a folder of Unix sockets that inside.ts turns into ports.
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { attempt } from '../../../base/attempt.ts';
import type { Home } from '../../../base/home.ts';

const maxConnectionsPerPort = 256;

export function splice(a: Duplex, b: Duplex): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.on('error', () => to.destroy()).pipe(to);
    from.on('close', () => from.readableEnded || to.destroy());
  }
}

/** A server whose connections end with it. */
export function serveUntil(ended: AbortSignal, serve: (socket: Socket) => void): Server {
  const open = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    open.add(socket.on('error', () => socket.destroy()).on('close', () => open.delete(socket)));
    serve(socket);
  });
  server.maxConnections = maxConnectionsPerPort;
  ended.addEventListener('abort', () => {
    server.close();
    for (const socket of open) socket.destroy();
  });
  return server;
}

/** Clears away what a host that was killed left behind. */
export function removeStaleLinks({ run }: Home): void {
  for (const name of readdirSync(run))
    if (/^(?:link|job)-/.test(name)) attempt(() => rmSync(join(run, name), { recursive: true }));
}

/** A port on the sandbox's loopback, or a socket that is used by its name. */
type Endpoint = number | 'lines' | 'agent.sock';

export class Link {
  readonly folder: string;
  /** The host works in its socket folder, so this stays short whatever the data home's path. */
  readonly #name = `link-${randomBytes(6).toString('hex')}`;
  readonly #ports = new Map<Endpoint, AbortController>();
  readonly #lines: Socket[] = [];
  readonly #waiting: { socket: Socket; port: number }[] = [];
  readonly #throughPorts = new Set<Socket>();
  /** While the ports are shut: the connections that wait for them. */
  #delayed: (() => void)[] | undefined;

  constructor(home: Home, ended: AbortSignal) {
    this.folder = join(home.run, this.#name);
    mkdirSync(this.folder, { mode: 0o700 });
    ended.addEventListener('abort', () => this.#close());
    this.listen('lines', (line) => {
      this.#lines.push(line);
      this.#match();
    });
  }

  /** Makes `port` on the sandbox's loopback lead to `serve`, in place of whatever it led to. */
  listen(port: Endpoint, serve: (socket: Socket) => void): void {
    this.drop(port);
    const life = new AbortController();
    this.#ports.set(port, life);
    const path = `./${this.#name}/${port}`;
    const pass = (socket: Socket): void => {
      this.#throughPorts.add(socket.once('close', () => this.#throughPorts.delete(socket)));
      serve(socket);
    };
    const admit = (socket: Socket): unknown =>
      this.#delayed?.push(() => socket.destroyed || pass(socket)) ?? pass(socket);
    const server = serveUntil(life.signal, typeof port === 'number' ? admit : serve).on('error', () => life.abort());
    server.listen(path, () => life.signal.aborted || chmodSync(path, 0o600));
  }

  leadsOut(port: number): boolean {
    return this.#ports.has(port);
  }

  drop(port: Endpoint): void {
    this.#ports.get(port)?.abort();
    this.#ports.delete(port);
  }

  /** Shutting cuts the connections through the ports, and makes new ones wait until the ports are open again. */
  setShut(shut: boolean): void {
    const delayed = this.#delayed ?? [];
    this.#delayed = shut ? delayed : undefined;
    if (shut) for (const socket of this.#throughPorts) socket.destroy();
    else for (const pass of delayed) pass();
  }

  /** Connects `socket` to whatever listens on `port` in the sandbox. */
  dial(socket: Socket, port: number): void {
    this.#waiting.push({ socket, port });
    this.#match();
  }

  #close(): void {
    for (const port of this.#ports.keys()) this.drop(port);
    rmSync(this.folder, { recursive: true, force: true });
  }

  #match(): void {
    while (this.#lines.length > 0) {
      const next = this.#waiting.shift();
      if (!next) return;
      const line = next.socket.destroyed ? undefined : this.#lines.shift();
      line?.write(Uint8Array.of(next.port >> 8, next.port & 0xff));
      if (line) splice(next.socket, line);
    }
  }
}
