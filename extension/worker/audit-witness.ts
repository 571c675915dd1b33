// A hash chain cannot show that its end was cut off, so the browser remembers how far the audit log has come.
import browser from 'webextension-polyfill';
import { auditHeadSchema } from '../../protocol/owner.ts';
import type { HostLink } from './host-link.ts';

export function witnessAudit(host: HostLink): void {
  const follow = async (): Promise<void> => {
    const { peer } = host;
    let known = auditHeadSchema.safeParse((await browser.storage.local.get('auditHead')).auditHead).data;
    while (!peer.closed.aborted) {
      known = await peer.call('nextAuditHead', { known });
      await browser.storage.local.set({ auditHead: known });
    }
  };
  // It fails when the port drops, and starts again with the next one.
  const start = (): void => void follow().catch(() => {});
  host.connected.on(start);
  start();
}
