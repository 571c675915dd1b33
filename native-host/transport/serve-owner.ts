import type { Socket } from 'node:net';
import { consoleHostContract, ownerContract } from '../../protocol/owner.ts';
import type { OwnerDesk } from '../approvals/owner-desk.ts';
import type { Services } from '../services.ts';
import { socketPeer } from './socket-peer.ts';

export function serveOwner(socket: Socket, desk: OwnerDesk, { browser }: Services, stop: () => void): void {
  const seat = desk.seat('console', (state) => peer.tell('stateChanged', state));
  const peer = socketPeer(socket, {
    theirs: ownerContract,
    ours: consoleHostContract,
    handlers: { ...seat.handlers, openBrowser: () => browser.openForOwner(), stop },
  });
  socket.once('close', seat.leave);
}
