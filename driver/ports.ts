// All that the driver needs of a browser. The extension's worker is one provider of it.
import type { Emitter } from '../protocol/async.ts';
import type { Cdp } from '../protocol/cdp.ts';
import type { PageRequest } from './page/contract.ts';

/** A frame, as the port names it. */
export type FrameId = number | string;

export interface TabPort {
  /** Commands and events of this tab alone. */
  cdp: Cdp;
  topFrame: FrameId;
  /** Runs a method of page/ in a frame's isolated world. Rejects if the frame has no document or loses it. */
  callPage(frame: FrameId, request: PageRequest): Promise<unknown>;
  /** The tokens that page/ announces, each with the frame that it came from. */
  announced: Emitter<{ token: string; frame: FrameId }>;
  /** Whether the agent that holds the tab may read this origin. */
  mayRead(origin: string): Promise<boolean>;
  /** Tells the agent that the page asks for a file. */
  chooserOpened(): void;
  /** Runs `step` once the owner is in another window of this browser, unless `signal` aborts first. */
  onceOwnerElsewhere?(step: () => Promise<void>, signal: AbortSignal): void;
  show(): Promise<void>;
  /** Aborts, with the cause, when the tab closes or can no longer be driven. */
  gone: AbortSignal;
}

export interface DriverPorts {
  attach(tab: string): Promise<TabPort>;
  reservePrefixes(): Promise<string[]>;
}
