import { defineBackground } from 'wxt/utils/define-background';
import { createDriver } from '../../driver/index.ts';
import { witnessAudit } from '../worker/audit-witness.ts';
import { onSocketFailed, setFence } from '../worker/fence.ts';
import { HostLink } from '../worker/host-link.ts';
import { Screens } from '../worker/screens.ts';
import { TabPorts } from '../worker/tab-ports.ts';
import { focusWindow, listWindows, moveFromBehind, openWindow } from '../worker/windows.ts';

export default defineBackground(() => {
  const ports: TabPorts = new TabPorts((windowId) => focusWindow(host, windowId));
  const host: HostLink = new HostLink({
    ...createDriver({
      attach: (tab) => ports.attach(tab, host),
      reservePrefixes: () => host.peer.call('reservePrefixes', {}),
    }),
    release: ({ tab }) => ports.release(tab),
    spareFocus: ({ keptInBackground }) => ports.spareFocus(keptInBackground),
    openWindow,
    listWindows,
    moveFromBehind: ({ tab, owners }) => moveFromBehind(tab, owners),
    ping: () => {},
    openerOf: ({ tab }) => ports.openerOf(tab),
    stateChanged: (state) => screens.show(state),
    setFence,
    keepPanel: ({ tab }) => screens.keepPanel(tab),
  });
  onSocketFailed((url, from) => host.peer.tell('noteBlocked', { url, from }));
  const screens: Screens = new Screens(host);
  witnessAudit(host);
});
