import type { Command } from 'commander';
import { messageOf } from '../../protocol/errors.ts';
import { readConfig } from '../config/file.ts';
import { findHome, prepareHome } from '../home.ts';
import { findBrowser } from '../install/find-browser.ts';
import { installManifest } from '../install/manifest.ts';
import { installed } from '../install/package.ts';
import { type Report, reports } from './report.ts';

function setup(): Report {
  const home = findHome();
  prepareHome(home);
  installManifest(home);
  const env = process.env.CHAPERONE_HOME ? { CHAPERONE_HOME: home.root } : undefined;
  const data = { mcpServers: { chaperone: { command: process.execPath, args: [installed.cli, 'mcp'], env } } };
  const lines = [
    `The data home is ${home.root}. Paste this into your MCP client:`,
    ...JSON.stringify(data, null, 2).split('\n'),
    "To let agents read every public site: chaperone site allow '*' --level read",
  ];
  return { data, lines };
}

function doctor(): Report {
  const home = findHome();
  const check = (name: string, look: () => string): { name: string; state: string; detail: string } => {
    try {
      return { name, state: 'ok', detail: look() };
    } catch (error) {
      return { name, state: 'fail', detail: messageOf(error) };
    }
  };
  const checks = [
    check('config', () => `profile ${readConfig(home).policyProfile}`),
    check('browser', () => findBrowser(readConfig(home))),
  ];
  const lines = checks.map(({ name, state, detail }) => `${state.padEnd(5)}${name}: ${detail}`);
  return { data: { checks }, lines, failed: checks.some(({ state }) => state === 'fail') };
}

export function addInstallCommands(program: Command): void {
  reports(program.command('setup').description('prepare the data home and print the MCP entry'), setup);
  reports(program.command('doctor').description('check each link of the chain and name the fix'), doctor);
  program
    .command('demo')
    .description('watch a scripted agent work on an embedded site')
    .option('--headless', 'start the browser without a window')
    .action(async ({ headless }: { headless?: boolean }) =>
      (await import('../demo/demo.ts')).runDemo(Boolean(headless)),
    );
}
