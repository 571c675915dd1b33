// A connection to the X server of $DISPLAY, with the window manager's conventions (ICCCM and EWMH) by name.
import { setMaxListeners } from 'node:events';
import { connect } from 'node:net';
import x11, { type Client, type Recorder, type Setup } from 'x11';
import { deferred, orAbort } from '../../../protocol/async.ts';

const names = [
  'ATOM',
  'WM_HINTS',
  'WM_PROTOCOLS',
  'WM_TAKE_FOCUS',
  'WM_TRANSIENT_FOR',
  'WM_WINDOW_ROLE',
  '_NET_ACTIVE_WINDOW',
  '_NET_CLIENT_LIST',
  '_NET_SUPPORTED',
  '_NET_WM_PID',
  '_NET_WM_STATE',
  '_NET_WM_STATE_ABOVE',
  '_NET_WM_STATE_BELOW',
] as const;
export type AtomName = (typeof names)[number];

const maxWords = 4096;

/** The library takes an error for handled if the callback returns true. */
function reply<T>(request: (done: (error: Error | null | undefined, result: T) => true) => void): Promise<T> {
  const { promise, resolve, reject } = deferred<T>();
  request((error, result) => {
    if (error) reject(error);
    else resolve(result);
    return true;
  });
  return promise;
}

export class Display {
  readonly client: Client;
  readonly root: number;
  readonly atoms: Record<AtomName, number>;
  /** Aborts when the connection has ended, from either side. */
  readonly closed: AbortSignal;

  private constructor({ client, screen }: Setup, atoms: Record<AtomName, number>, closed: AbortSignal) {
    this.client = client;
    this.root = screen[Number(client.screenNum)]?.root ?? 0;
    this.atoms = atoms;
    this.closed = closed;
  }

  /** The connection lasts until `life` aborts, and aborts it if the server goes first. */
  static async open(life: AbortController): Promise<Display> {
    const number = /^(?:unix)?:(\d+)/.exec(process.env.DISPLAY ?? '')?.[1];
    if (!number) throw new Error('The display is not on this machine.');
    setMaxListeners(0, life.signal);
    // Left to itself, the library would go on to try TCP.
    const stream = connect({ path: `/tmp/.X11-unix/X${number}`, signal: life.signal });
    const setup = await reply<Setup>((done) =>
      // With this `auth` it reads the cookie file. Later errors are of windows that have just closed.
      x11.createClient({ stream, auth: undefined, disableBigRequests: true }, done).on('error', () => {}),
    );
    const { client } = setup;
    stream.once('close', () => life.abort());
    const atoms = names.map(async (name) => [name, await reply((done) => client.InternAtom(false, name, done))]);
    return new Display(setup, Object.fromEntries(await orAbort(Promise.all(atoms), life.signal)), life.signal);
  }

  async has(extension: string): Promise<boolean> {
    const { present } = await this.#ask<{ present: number }>((done) => this.client.QueryExtension(extension, done));
    return present !== 0;
  }

  recorder(): Promise<Recorder> {
    return this.#ask((done) => this.client.require('record', done));
  }

  /** Empty if the property or the window is not there. */
  bytes(window: number, name: AtomName): Promise<Buffer> {
    return this.#ask<{ data: Buffer }>((done) =>
      this.client.GetProperty(0, window, this.atoms[name], 0, 0, maxWords, done),
    ).then(
      ({ data }) => data,
      () => Buffer.alloc(0),
    );
  }

  async numbers(window: number, name: AtomName): Promise<number[]> {
    const bytes = await this.bytes(window, name);
    return Array.from({ length: bytes.length >> 2 }, (_, index) => bytes.readUInt32LE(index * 4));
  }

  set(window: number, name: AtomName, type: AtomName, values: number[]): void {
    this.client.ChangeProperty(0, window, this.atoms[name], this.atoms[type], 32, values);
  }

  tellManager(window: number, message: AtomName, values: number[]): void {
    this.client.SendClientMessage(this.root, window, this.atoms[message], 32, values);
  }

  onRootChange(name: AtomName, listener: () => void): void {
    this.client.ChangeWindowAttributes(this.root, { eventMask: x11.eventMask.PropertyChange });
    this.client.on(
      'event',
      (event) => event.name === 'PropertyNotify' && event.atom === this.atoms[name] && listener(),
    );
  }

  /** A window that is never shown, whose moves the server reports. */
  hiddenWindow(): number {
    const window = this.client.AllocID();
    this.client.CreateWindow(window, this.root, 0, 0, 1, 1);
    this.client.ChangeWindowAttributes(window, { eventMask: x11.eventMask.StructureNotify });
    return window;
  }

  #ask<T>(request: Parameters<typeof reply<T>>[0]): Promise<T> {
    return orAbort(reply(request), this.closed);
  }
}
