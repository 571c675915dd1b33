import { type FunctionComponent, render } from 'preact';
import { type OwnerState, ownerContract, screenHostContract } from '../../protocol/owner.ts';
import { Peer } from '../../protocol/rpc.ts';
import { watchStrayKeys } from './buttons.tsx';
import type { ScreenProps } from './frame.tsx';
import { ownWindow, port } from './port.ts';

/** Connects the popup or the panel with the host, and draws it at each change. */
export async function mount(Screen: FunctionComponent<ScreenProps>): Promise<void> {
  watchStrayKeys();
  const show = (state: OwnerState): void => render(<Screen {...{ state, host }} />, document.body);
  const leave = (): void => render(<p class="empty">Not connected. Open Chaperone from the toolbar.</p>, document.body);
  const host: Peer<typeof screenHostContract, typeof ownerContract> = new Peer({
    theirs: screenHostContract,
    ours: ownerContract,
    handlers: { stateChanged: show },
    send: (message) => port.postMessage(message),
  });
  port.onMessage.addListener((message) => host.receive(message));
  port.onDisconnect.addListener(leave);
  host.tell('inWindow', { id: await ownWindow });
  await host.call('state', {}).then(show, leave);
}
