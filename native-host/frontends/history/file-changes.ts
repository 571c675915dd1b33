import { clip } from '../../../protocol/text.ts';
import { redactUrls } from '../../base/redact.ts';
import { maxFilesLogged, type Summary } from '../../capabilities/files/checkpoints/summary.ts';
import type { AuditLog } from '../../kernel/audit/log.ts';

/** Puts a checkpoint's files into the log, which outlasts the checkpoint and links to it. */
export function logFileChange(audit: AuditLog, summary: Summary): void {
  const { id, workspace, label, clients, unattributed, files, more } = summary;
  const args = {
    checkpoint: id,
    workspace,
    label: clip(redactUrls(label), 300),
    unattributed: unattributed || undefined,
    shared: clients.length > 1 || undefined,
    files: files.slice(0, maxFilesLogged),
    more: more + Math.max(0, files.length - maxFilesLogged),
  };
  for (const client of clients) {
    // The change has happened by now, and a full disk must not make it look as if it had failed.
    audit.note({ client, tool: 'files.change', args, outcome: 'ok' });
  }
}
