import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import * as z from 'zod';
import { Failure } from '../../../protocol/errors.ts';
import type { Explanation } from '../../../protocol/owner.ts';
import { parseInput } from '../../../protocol/rpc.ts';
import { policyProfileSchema, riskSchema } from '../../../protocol/schemas.ts';
import { deletesByAddress } from '../../../protocol/stakes.ts';
import { findHome } from '../../base/home.ts';
import { ownerLink } from '../../frontends/sockets/owner-client.ts';
import { reachHost } from '../../frontends/sockets/reach-host.ts';
import { auditLines } from '../../kernel/audit/read.ts';
import { type AuditRecord, parseRecord } from '../../kernel/audit/record.ts';
import { previewStored, storedConfigInForce } from '../../kernel/offline.ts';
import { readAddress } from '../../policy/addresses.ts';
import { type Config, configSchema } from '../../policy/config.ts';
import { policyProfiles } from '../../policy/decide.ts';
import type { Effect } from '../../policy/effects.ts';
import { explain } from '../../policy/explain.ts';
import { addressBar } from '../../policy/page-request.ts';
import { replay } from '../../policy/replay.ts';
import { isToken, ordersWithToken, pathShape, selectsIn } from '../../policy/request-shape.ts';
import { covering } from '../../policy/sites.ts';
import { causeOf, choice, type Report, reports } from './report.ts';
import { listedRules } from './request.ts';

const maxListed = 1000;

const storedConfig = (): Config => storedConfigInForce(findHome());

function parseJson(what: string, read: () => string): Record<string, unknown> {
  try {
    return parseInput(z.record(z.string(), z.unknown()), JSON.parse(read()));
  } catch (error) {
    throw new Failure('invalid_input', `${what} cannot be read as a JSON object: ${causeOf(error, what)}`);
  }
}

/** Each decision once: an action is logged both when it starts and when it ends. */
async function* decisions(): AsyncGenerator<AuditRecord> {
  for await (const line of auditLines(findHome())) {
    const record = parseRecord(line);
    if (record?.decision && record.intent === undefined) yield record;
  }
}

const told = ({ decision, rule, findings }: Explanation): string[] => [
  `${decision} (${rule})`,
  ...findings.flatMap((finding) => [
    `  ${finding.what}: ${finding.where}`,
    `    ${finding.risk} risk, so ${finding.decision}. ${finding.reason} (${finding.rule})`,
  ]),
];

function explainProfile({ policyProfile }: Config): Report {
  const decides = policyProfiles[policyProfile];
  const lines = riskSchema.options.map((risk) => `  ${risk.padEnd(9)}${decides[risk]}`);
  const next = 'To explain one call, give a tool and its JSON arguments, an address, or the number of an audit record.';
  return {
    data: { profile: policyProfile, decides },
    lines: [`The ${policyProfile} profile decides by risk:`, ...lines, next],
  };
}

async function explainRecord(seq: number, config: Config): Promise<Report> {
  for await (const line of auditLines(findHome())) {
    const record = parseRecord(line);
    const verdict = record?.seq === seq && replay(record, config);
    if (!verdict) continue;
    const data = { tool: record.tool, was: record.decision, ...explain(verdict) };
    return { data, lines: [`${record.tool} was decided ${record.decision} (${record.rule}). Today:`, ...told(data)] };
  }
  throw new Failure('not_found', `The audit log has no decision with the number ${seq}.`);
}

function addressIn(typed: string): URL {
  const url = readAddress(typed);
  if (url) return url;
  throw new Failure('invalid_input', `${typed} is not a tool, an address or a record's number.`);
}

/** A request that the site's own page sends after input. A GET is judged as an address that an agent opens. */
function explainRequest(method: string, typed: string): Report {
  const url = addressIn(typed.replace(/^\s*ws/i, 'http'));
  const fields = [...url.searchParams].map(([name, value]) => ({ name: `?${name}`, value }));
  const shape = { path: pathShape(url.pathname), selects: selectsIn(fields, url.search, () => false).sort() };
  const request: Effect = {
    kind: 'request',
    method,
    url: url.href,
    page: url.origin,
    after: 'input',
    fields: '',
    shape,
    ...(method === 'GET' && {
      action: { control: addressBar, changed: [] },
      token: fields.some((field) => isToken(field, new Set())) || ordersWithToken(fields),
      deletes: deletesByAddress(url),
    }),
  };
  const data = explain(previewStored(findHome(), [{ kind: 'input', url: url.origin, action: 'click' }, request]));
  return { data, lines: told(data) };
}

function explainAddress(typed: string): Report {
  const url = addressIn(typed).href;
  const judged = (effect: Effect): Explanation => explain(previewStored(findHome(), [effect]));
  const requests = listedRules(storedConfig()).filter(({ origin }) => covering(new URL(url)).includes(origin));
  const data = {
    navigate: judged({ kind: 'navigate', url }),
    input: judged({ kind: 'input', url, action: 'click' }),
    requests,
  };
  const rules =
    requests.length > 0
      ? ['Request rules for this site:', ...requests.map(({ id, label }) => `  ${id}  ${label}`)]
      : [];
  return { data, lines: [...told(data.navigate), ...told(data.input), ...rules] };
}

/** Only the host can work out a tool's effects. Nothing is run, and nobody is asked. */
async function explainCall(tool: string, json: string): Promise<Report> {
  const args = parseJson('The arguments', () => json);
  const socket = await reachHost(findHome(), 'owner.sock', {});
  try {
    const data = await ownerLink(socket).call('explain', { tool, args });
    return { data, lines: told(data) };
  } catch (error) {
    if (!(error instanceof Failure && error.code === 'no_page')) throw error;
    throw new Failure(
      'invalid_input',
      `${tool} is judged by its page. Give the page's address, or an audit record's number.`,
    );
  } finally {
    socket.destroy();
  }
}

function explainSubject({ args: [typed = '', json = '{}'] }: Command): Report | Promise<Report> {
  const subject = typed.trim();
  if (subject === '') return explainProfile(storedConfig());
  if (/^\d+$/.test(subject)) return explainRecord(Number(subject), storedConfig());
  const [, method, address = json] = /^(GET|POST|PUT|PATCH|DELETE|WS)(?:\s+(\S+))?$/i.exec(subject) ?? [];
  if (method) return explainRequest(method.toUpperCase(), address);
  return /^\w+$/.test(subject) ? explainCall(subject, json) : explainAddress(subject);
}

async function replayLog(command: Command): Promise<Report> {
  const flags = z
    .object({ config: z.string().optional(), policy: policyProfileSchema.optional() })
    .parse(command.opts());
  const file = flags.config ?? command.args[0];
  const keys = file ? parseJson(file, () => new TextDecoder().decode(readFileSync(file))) : {};
  const config = parseInput(configSchema, {
    ...storedConfig(),
    ...keys,
    ...(flags.policy && { policyProfile: flags.policy }),
  });
  const changes: (Explanation & { seq: number; tool: string; was: string | undefined })[] = [];
  let replayed = 0;
  let changed = 0;
  for await (const record of decisions()) {
    const verdict = replay(record, config);
    if (verdict) replayed++;
    if (!verdict || verdict.decision === record.decision || ++changed > maxListed) continue;
    changes.push({ seq: record.seq, tool: record.tool, was: record.decision, ...explain(verdict) });
  }
  const lines = changes.map(
    ({ seq, tool, was, decision, rule, findings }) =>
      `${seq}  ${tool}  ${was} → ${decision} (${rule})  ${findings[0]?.where ?? ''}`,
  );
  const listed = changed > maxListed ? ` The first ${maxListed} are listed.` : '';
  return {
    data: { replayed, changed, changes },
    lines: [...lines, `${changed} of ${replayed} decisions would change.${listed}`],
  };
}

export function addPolicyCommands(program: Command): void {
  const policy = program.command('policy').description('why calls are allowed, asked about or denied');
  reports(
    policy
      .command('explain [subject] [json]')
      .description(
        "explain a tool call, an address, METHOD and an address, or an audit record's number, without running anything",
      )
      .addHelpText('after', `\nExample:\n  chaperone policy explain browser_navigate '{"url":"https://example.com"}'`),
    explainSubject,
  );
  reports(
    policy
      .command('replay [file]')
      .description('show which past decisions another config would change')
      .option('--config <file>', "a JSON config; keys that it leaves out keep today's values")
      .addOption(choice('--policy <profile>', 'another profile', policyProfileSchema.options))
      .addHelpText('after', '\nExample:\n  chaperone policy replay --policy safe'),
    replayLog,
  );
}
