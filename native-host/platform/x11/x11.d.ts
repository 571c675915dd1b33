// The part of the package that is used here. It comes without types.
declare module 'x11' {
  import type { Socket } from 'node:net';

  type Done<T> = (error: Error | null | undefined, result: T) => unknown;
  type Range = { first: number; last: number };
  type Ranges = { coreRequests?: Range; deliveredEvents?: Range }[];

  export interface Recorded {
    category: number;
    data: Buffer;
  }

  export interface Recorder {
    Category: Record<'FromServer' | 'FromClient' | 'StartOfData', number>;
    CreateContext(context: number, header: 0, clients: number[], ranges: Ranges): void;
    RegisterClients(context: number, header: 0, clients: number[], ranges: Ranges): void;
    EnableContext(context: number, onData: (recorded: Recorded) => void, done: Done<unknown>): void;
  }

  export interface Client {
    screenNum: number | string;
    on(name: 'event', listener: (event: { name?: string; atom?: number }) => void): void;
    on(name: 'error', listener: () => void): void;
    require(name: 'record', done: Done<Recorder>): void;
    AllocID(): number;
    InternAtom(onlyIfExists: false, name: string, done: Done<number>): void;
    QueryExtension(name: string, done: Done<{ present: number }>): void;
    CreateWindow(id: number, parent: number, x: number, y: number, width: number, height: number): void;
    ChangeWindowAttributes(window: number, values: { eventMask: number }): void;
    ConfigureWindow(window: number, values: { x: number }): void;
    GetProperty(
      remove: 0,
      window: number,
      name: number,
      type: 0,
      from: 0,
      words: number,
      done: Done<{ data: Buffer }>,
    ): void;
    ChangeProperty(mode: 0, window: number, name: number, type: number, bits: 32, values: number[]): void;
    SendClientMessage(to: number, about: number, type: number, bits: 32, values: number[]): void;
  }

  export interface Setup {
    client: Client;
    screen: { root: number }[];
  }

  const x11: {
    eventMask: Record<'PropertyChange' | 'StructureNotify', number>;
    createClient(options: { stream: Socket; auth: undefined; disableBigRequests: true }, done: Done<Setup>): Client;
  };
  export default x11;
}
