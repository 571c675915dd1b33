import type { Socket } from 'node:net';
import { consoleHostContract, type OwnerState, ownerContract } from '../../protocol/owner.ts';
import type { Peer } from '../../protocol/rpc.ts';
import type { Home } from '../home.ts';
import { dial } from './address.ts';
import { socketPeer } from './socket-peer.ts';

export type OwnerLink = Peer<typeof consoleHostContract, typeof ownerContract>;

export const ownerLink = (socket: Socket, stateChanged: (state: OwnerState) => void = () => {}): OwnerLink =>
  socketPeer(socket, { theirs: consoleHostContract, ours: ownerContract, handlers: { stateChanged } });

/** Runs `work` against the running host. Undefined when there is none. */
export async function withRunningHost<T>(home: Home, work: (host: OwnerLink) => Promise<T>): Promise<T | undefined> {
  const socket = await dial(home.run, 'owner.sock');
  if (!socket) return undefined;
  try {
    return await work(ownerLink(socket));
  } finally {
    socket.destroy();
  }
}
