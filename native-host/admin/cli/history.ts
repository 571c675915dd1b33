import { lstatSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import * as z from 'zod';
import { Failure } from '../../../protocol/errors.ts';
import { groupSchema, type History } from '../../../protocol/history.ts';
import { agentIdOf } from '../../../protocol/owner.ts';
import { parseInput } from '../../../protocol/rpc.ts';
import { findHome, type Home, typedPath } from '../../base/home.ts';
import { redactUrls } from '../../base/redact.ts';
import type { Checkpoints } from '../../capabilities/files/checkpoints/checkpoints.ts';
import { readConfig } from '../../kernel/config/file.ts';
import { realPath } from '../../platform/paths.ts';
import { isWithin } from '../../policy/paths.ts';
import { causeOf, type Report, reports } from './report.ts';
import { startOf } from './since.ts';

const rowsPerGroup = 2000;
const maxDiffCharacters = 5_000_000;

function ofAgent(history: History, typed: string): History {
  const text = typed.trim().toLowerCase();
  const agents = history.agents.filter(({ id, name }) => id === agentIdOf(text) || name.toLowerCase() === text);
  if (agents.length > 0) return { ...history, agents, owner: { total: 0, rows: [] } };
  throw new Failure('not_found', 'No agent with that id or name did anything in this time. Try a longer --since.');
}

/** In these a name such as `password` stands before its value. In code it mostly stands before a type or a call. */
const settingsFile = /(?:\.(?:ya?ml|jsonc?|toml|ini|cfg|conf|config|properties|xml|tfvars)|(?:^|\/)\.\w+rc)$/i;

/** The page may be passed on, so its diffs are redacted. */
async function pageOf(history: History, checkpoints: Checkpoints): Promise<string> {
  const { Redactor } = await import('../../capabilities/devtools/secrets.ts');
  const byName = new Redactor([]);
  const rows = history.agents.flatMap(({ groups }) => groupSchema.options.flatMap((group) => groups[group].rows));
  const diffs = new Map<string, string>();
  let room = maxDiffCharacters;
  for (const { checkpoint, files, state } of rows.flatMap(({ changes = [] }) => changes)) {
    for (const { path } of state === 'undoable' ? files : []) {
      const diff = (room > 0 && (await checkpoints.diff(checkpoint, path))) || '';
      room -= diff.length;
      const plain = redactUrls(diff);
      diffs.set(
        `${checkpoint} ${path}`,
        settingsFile.test(path) ? plain.replace(/.+/g, (line) => byName.text(line)) : plain,
      );
    }
  }
  const { historyPage } = await import('../../frontends/history/html.ts');
  return historyPage(history, (checkpoint, path) => diffs.get(`${checkpoint} ${path}`));
}

function pagePath(typed: string, home: Home): string {
  const path = typedPath(typed);
  const refusal = (cause: string): Failure => new Failure('invalid_input', `${path} ${cause}. Name another file.`);
  if (typed.endsWith('/')) throw refusal('names a folder');
  if (isWithin(realPath(home.root), realPath(path))) throw refusal("is in Chaperone's data home");
  // In a workspace an agent may have left it, to have words of its own written to a file outside.
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && !isWithin('/dev', path)) throw refusal('is a symlink');
  return path;
}

const optionsSchema = z.object({
  agent: z.string().optional(),
  since: z.string(),
  json: z.boolean().optional(),
  html: z.string().trim().min(1, 'name a file').optional(),
});

async function report(command: Command): Promise<Report> {
  const { agent, since, html, json } = parseInput(optionsSchema, command.opts());
  const [home, start] = [findHome(), startOf(since)];
  const [{ Ledger }, { historyLines, shown }, stored] = await Promise.all([
    import('../../frontends/history/ledger.ts'),
    import('../../frontends/history/text.ts'),
    import('../../capabilities/files/checkpoints/checkpoints.ts'),
  ]);
  // Wording a row costs far more than counting it.
  const ledger = new Ledger(start, html || json ? rowsPerGroup : shown.rows);
  await ledger.read(home);
  const checkpoints = new stored.Checkpoints(home, () => readConfig(home));
  const all = ledger.history(new Set(checkpoints.ids()));
  const data = agent === undefined ? all : ofAgent(all, agent);
  if (!html) return { data, lines: historyLines(data) };
  const path = pagePath(html, home);
  await writeFile(path, await pageOf(data, checkpoints), { mode: 0o600 }).catch((error: unknown) => {
    throw new Failure('invalid_input', causeOf(error, path));
  });
  return { data, lines: [`Wrote ${path}`] };
}

export function addHistoryCommand(program: Command): void {
  const command = program
    .command('report')
    .description('what agents sent, changed, ran and were refused')
    .option('--agent <id>', 'only this agent')
    .option('--since <span>', 'such as 30m, 1h, 7d or a date', '1d')
    .option('--html <file>', 'write one page with no script, with the diffs');
  reports(command, report);
}
