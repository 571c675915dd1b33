import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Command } from 'commander';
import { parseInput } from '../../protocol/rpc.ts';
import { inspectConfig, readConfig } from '../config/file.ts';
import { findHome, type Home } from '../home.ts';
import { weakerWithProvider } from '../policy/providers.ts';
import { AgentClient } from '../transport/agent-client.ts';
import { withRunningHost } from '../transport/owner-client.ts';
import { agentFlagsSchema, withAgentFlags } from './agent-flags.ts';
import { type Report, reports } from './report.ts';

async function mcp(flags: unknown): Promise<void> {
  const client = new AgentClient(findHome(), { name: 'mcp', ...parseInput(agentFlagsSchema, flags) });
  // The host starts while the SDK loads. If it cannot, the first request reports why.
  client.connect().catch(() => {});
  await nextTurn();
  (await import('../mcp/server.ts')).serveMcp(client);
  process.stdin.once('close', () => process.exit(0));
}

/** Resolves once the host has closed the browser and gone. False if none was running. */
export async function stopHost(home: Home): Promise<boolean> {
  const stopped = await withRunningHost(home, async (host) => {
    host.tell('stop', {});
    await once(host.closed, 'abort');
    return true;
  });
  return stopped ?? false;
}

function providerLines(home: Home): string[] {
  const names = Object.keys(inspectConfig(home).sealed.providers);
  if (names.length === 0) return [];
  return [`providers: ${names.join(', ')}. With one of these:`, ...weakerWithProvider.map((line) => `  ${line}`)];
}

async function status(): Promise<Report> {
  const home = findHome();
  const state = await withRunningHost(home, (host) => host.call('state', {}));
  if (!state) {
    const { policyProfile: profile, paused } = readConfig(home);
    const lines = ['host: not running', `data home: ${home.root}`, `profile: ${profile}${paused ? ' (paused)' : ''}`];
    return { data: { running: false, home: home.root, profile, paused }, lines: [...lines, ...providerLines(home)] };
  }
  const lines = [
    `host: running (pid ${state.pid})`,
    `data home: ${home.root}`,
    `profile: ${state.profile}${state.paused ? ' (paused)' : ''}`,
    `browser: ${state.browser}`,
    `agents: ${state.agents.map(({ name }) => name).join(', ') || 'none'}`,
    `pending approvals: ${state.approvals.length}`,
    ...providerLines(home),
    ...(state.widening?.changes.map((change) => `waits for your confirmation: ${change}`) ?? []),
    ...(state.configProblem ? [state.configProblem] : []),
  ];
  return { data: { running: true, home: home.root, ...state }, lines, failed: Boolean(state.configProblem) };
}

export function addHostCommands(program: Command): void {
  withAgentFlags(program.command('mcp'))
    .description('serve MCP on stdio; the browser starts when a call needs it')
    .action(mcp);
  program
    .command('start')
    .description('run the browser in the foreground, with a console for approvals')
    .option('--headless', 'start the browser without a window')
    .action(async ({ headless }: { headless?: boolean }) =>
      (await import('./console.ts')).runConsole(findHome(), headless),
    );
  program
    .command('stop')
    .description('stop the host and its browser')
    .action(async () => console.log((await stopHost(findHome())) ? 'Stopped.' : 'No host was running.'));
  reports(program.command('status').description('show the state of the host'), status);
}
