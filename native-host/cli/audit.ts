import type { Command } from 'commander';
import * as z from 'zod';
import { parseInput } from '../../protocol/rpc.ts';
import { clip } from '../../protocol/text.ts';
import { lastRecords, verifyAudit } from '../audit/read.ts';
import type { AuditRecord } from '../audit/record.ts';
import { findHome } from '../home.ts';
import { reports } from './report.ts';

function line({
  seq,
  time,
  client,
  tool,
  decision,
  rule,
  flagged,
  approver,
  outcome,
  args,
  effects,
}: AuditRecord): string {
  const verdict = decision && `${decision} (${rule}${flagged ? ', flagged' : ''})`;
  const subject = clip(JSON.stringify(args ?? effects) ?? '', 120);
  return [seq, time, client, tool, verdict, approver && `by ${approver}`, outcome, subject].filter(Boolean).join('  ');
}

export function addAuditCommands(program: Command): void {
  const audit = program.command('audit').description('the log of every call');
  reports(audit.command('verify').description('check that no record was changed'), async () => {
    const data = await verifyAudit(findHome());
    return { data, failed: !data.ok, lines: [data.ok ? `The chain is whole: ${data.records} records.` : data.problem] };
  });
  reports(
    audit.command('tail').description('show the latest records').option('-n, --lines <count>', 'how many', '50'),
    (command) => {
      const { lines } = parseInput(z.object({ lines: z.coerce.number().int().min(1).max(100_000) }), command.opts());
      const data = lastRecords(findHome(), lines);
      return { data, lines: data.map(line) };
    },
  );
}
