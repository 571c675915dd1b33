// From a call's arguments to the effect that the gate judges: where the command runs, and what it needs.

import { Failure } from '../../../protocol/errors.ts';
import { allowance, mayReadSecrets, principals } from '../../policy/command-allowance.ts';
import { hostsOf, loopbackPort, mayServe, writesGit } from '../../policy/command-needs.ts';
import { parseScript, programOf, type Script } from '../../policy/command-parse.ts';
import { type Allowance, hostPattern } from '../../policy/command-rules.ts';
import type { CommandEffect } from '../../policy/commands.ts';
import { isWithin, listWorkspaces, type Workspace, workspaceOf } from '../../policy/paths.ts';
import { existing, fileNames } from '../files/workspace/place.ts';
import { gitFacts } from './git/facts.ts';
import { remoteSites } from './git/remotes.ts';
import { refuseUnreadable } from './readable.ts';
import { npmRegistry } from './sandbox/npm.ts';
import { secretsInReach } from './sealed/reach.ts';
import type { TerminalCall } from './terminals.ts';

/** What is left out is worked out from the command. */
export interface Asked {
  command?: string | undefined;
  cwd?: string | undefined;
  network?: boolean | undefined;
  hosts?: string[] | undefined;
  git?: boolean | undefined;
  secrets?: boolean | undefined;
  unsandboxed?: boolean | undefined;
  /** Given for a terminal. */
  ports?: number[] | undefined;
}

function onlyWorkspace({ terminals }: TerminalCall): string {
  const roots = listWorkspaces(terminals.kernel.configFor().workspaces).flatMap(({ root, terminal }) =>
    terminal ? root : [],
  );
  const [only, second] = roots.filter((root) => !roots.some((outer) => outer !== root && isWithin(outer, root)));
  if (only && !second) return only;
  throw new Failure('invalid_input', 'Several workspaces run commands. Give one as cwd.', fileNames(roots.join('\n')));
}

function folderOf(typed: string | undefined, context: TerminalCall): string {
  const place = context.terminals.files.locate(typed?.trim() ? typed : onlyWorkspace(context));
  if (place.hidden) throw new Failure('denied', 'This path belongs to Chaperone itself.');
  if (place.root && !existing(place).isDirectory()) {
    throw new Failure('invalid_input', 'cwd is not a folder.', fileNames(place.path));
  }
  return place.path;
}

/** What the text shows that the script needs. */
export function needsOf(
  { commands }: Script,
  cwd: string,
  workspace: Workspace,
  { terminals, session }: TerminalCall,
): Allowance {
  const sources = {
    npm: () => npmRegistry(cwd, workspace.root),
    remotes: () =>
      remoteSites(
        cwd,
        workspace.root,
        commands.some(({ words }) => words.includes('submodule')),
      ),
  };
  const { runner } = terminals;
  const served = (): number[] => [
    ...runner.bridges.portsOf(workspace.root),
    ...runner.openPorts(session, workspace.root),
  ];
  const isOwn = (port: number | undefined): boolean =>
    port !== undefined && (served().includes(port) || mayServe(commands));
  return {
    hosts: commands.flatMap(({ words }) => hostsOf(words, sources)).filter((host) => !isOwn(loopbackPort(host))),
    git: workspace.write && commands.some(({ words }) => writesGit(words)),
  };
}

function isShellOrGit(script: Script): boolean {
  const programs = principals(script).map((words) => programOf(words) ?? '');
  return programs.includes('git') || programs.every((name) => /^(?:(?:ba|da|z|fi)?sh|export|source|\.)$/.test(name));
}

export async function commandEffect(asked: Asked, context: TerminalCall): Promise<CommandEffect> {
  const command = (asked.command ?? '').replaceAll('\r\n', '\n');
  refuseUnreadable(command);
  const cwd = folderOf(asked.cwd, context);
  const config = context.terminals.kernel.configFor(context.session);
  const workspace = workspaceOf(config.workspaces, cwd);
  const nothing = { network: false, hosts: [], git: false, secrets: false, unsandboxed: false };
  const plain: CommandEffect = { kind: 'command', command, cwd, ...nothing };
  if (!workspace) return plain;
  const noSandbox = await context.terminals.runner.whyNoSandbox();
  if (asked.unsandboxed || noSandbox) return { ...plain, network: true, unsandboxed: true, noSandbox };

  const script = parseScript(command);
  const needs = needsOf(script, cwd, workspace, context);
  const allowed = allowance(script, config.commands.rules);
  const named = (asked.hosts ?? []).map(hostPattern);
  const implied = asked.network === false ? [] : [...needs.hosts, ...(allowed?.hosts ?? [])];
  const hosts = [...new Set([...named, ...implied])];
  const secrets = asked.secrets ?? mayReadSecrets(command, config.commands.rules);
  // Any program may run git. One that is left running is the exception: a server or a watcher wakes when the owner saves
  // a file, so the owner's own commits would be doubted.
  const mayRunGit = asked.ports
    ? asked.ports.length === 0 && !(secrets && command) && isShellOrGit(script)
    : principals(script).length > 0;
  const effect = {
    ...plain,
    ...(await gitFacts(script, cwd, workspace.root, await context.terminals.runner.git())),
    network: asked.network === true || hosts.length > 0,
    hosts,
    git:
      workspace.write && (asked.git ?? (needs.git || allowed?.git === true || (workspace.git === true && mayRunGit))),
    secrets,
  };
  const sealed = secretsInReach(context.terminals.kernel, context.session, effect);
  return sealed.length > 0 ? { ...effect, sealed } : effect;
}
