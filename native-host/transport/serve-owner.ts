import type { Socket } from 'node:net';
import { toolSetSchema } from '../../protocol/agent.ts';
import { consoleHostContract, ownerContract } from '../../protocol/owner.ts';
import type { OwnerDesk } from '../approvals/owner-desk.ts';
import type { Gate } from '../gate.ts';
import { explain } from '../policy/explain.ts';
import type { Services } from '../services.ts';
import { socketPeer } from './socket-peer.ts';

export function serveOwner(
  socket: Socket,
  desk: OwnerDesk,
  gate: Gate,
  { browser, sessions }: Services,
  stop: () => void,
): void {
  const seat = desk.seat('console', (state) => peer.tell('stateChanged', state));
  const peer = socketPeer(socket, {
    theirs: ownerContract,
    ours: consoleHostContract,
    handlers: {
      ...seat.handlers,
      openBrowser: () => browser.openForOwner(),
      stop,
      explain: ({ tool, args }, signal) => {
        const session = sessions.open({ tools: toolSetSchema.options });
        return gate
          .rehearse(session, tool, args, signal)
          .then(explain)
          .finally(() => sessions.close(session));
      },
    },
  });
  socket.once('close', seat.leave);
}
