// The effects of commands and terminals, and their risks.
import * as z from 'zod';
import { parseUrl } from '../../protocol/text.ts';
import { hostOf, isPublicHost, isPublicIp } from './addresses.ts';
import { allowance, mayReadSecrets, principals, wholeCommand } from './command-allowance.ts';
import { cleanupsFor, mayCleanUp } from './command-cleanup.ts';
import { cleansUntracked, deletesFolders, movesOut, pushes, usualPrefix, writesGit } from './command-needs.ts';
import { parseScript, parseTyped, type Script } from './command-parse.ts';
import { type CommandRules, prefixSchema, resembles, startsWith } from './command-rules.ts';
import { mayRunFromTmp } from './command-tmp.ts';
import type { Grant } from './config.ts';
import { type Workspace, workspaceOf } from './paths.ts';
import { type Finding, forbidden, type Rules, type Situation } from './rule.ts';
import { type Sites, siteEntry, standingOf } from './sites.ts';

/** What a command has beyond the plain sandbox. */
const powersSchema = z.object({
  /** It can send data out: through the proxy or, outside the sandbox, directly. */
  network: z.boolean(),
  /** Site patterns that it may reach besides the site list. */
  hosts: z.array(z.string()),
  git: z.boolean(),
  secrets: z.boolean(),
  unsandboxed: z.boolean(),
});
export type Powers = z.infer<typeof powersSchema>;

/** What a push would send, a line for each. */
const pushSchema = z.object({
  commits: z.array(z.string()),
  workflows: z.array(z.string()),
  autoRun: z.array(z.string()).optional(),
  /** What the rest of the command can add to that: the changes in the work tree, or anything. */
  adds: z.enum(['changes', 'anything']).optional(),
  /** The work trees and the commits that these lines stand for. */
  shown: z.object({ tops: z.array(z.string()), tips: z.array(z.string()) }).optional(),
});
export type Push = z.infer<typeof pushSchema>;

const commandEffect = powersSchema.extend({
  kind: z.literal('command'),
  /** Empty for a shell that has been given nothing yet. */
  command: z.string(),
  cwd: z.string(),
  /** It is input to a terminal. */
  typed: z.boolean().optional(),
  /** It is a whole client, which the owner started with `chaperone run`. */
  client: z.boolean().optional(),
  /** It is input to a program that was approved with its powers, and has no shell behind it. */
  toProgram: z.boolean().optional(),
  /** The folders that it deletes, if the text names them all and git ignores each. */
  ignored: z.array(z.string()).optional(),
  push: pushSchema.optional(),
  /** Those among a client's hosts that serve its model. */
  modelHosts: z.array(z.string()).optional(),
  /** The sealed secrets whose stand-ins it gets. */
  sealed: z.array(z.string()).optional(),
  /** Why this machine has no sandbox. */
  noSandbox: z.string().optional(),
});
export type CommandEffect = z.infer<typeof commandEffect>;

export const commandEffects = [
  commandEffect,
  /** A terminal's ports are opened on the owner's loopback. */
  z.object({ kind: z.literal('serve'), cwd: z.string(), ports: z.array(z.int()) }),
  /** A command's connection through the proxy. `addresses` are what the name resolved to, once that is known. */
  z.object({
    kind: z.literal('connect'),
    url: z.string(),
    hosts: z.array(z.string()),
    /** A whole client reaches its own hosts alone, and not the site list. */
    client: z.boolean().optional(),
    addresses: z.array(z.string()).optional(),
    /** Workflows and files that other programs run, which it has committed since its push was approved. */
    unshown: z.array(z.string()).optional(),
  }),
] as const;
export type TerminalEffect = z.infer<(typeof commandEffects)[number]>;

function restrictions({ commands }: Script, rules: CommandRules): Finding[] {
  return Object.entries(rules).flatMap(([prefix, { decision }]): Finding[] => {
    if (decision === 'allow') return [];
    const matches = commands.map(({ words }) => resembles(words, prefix));
    const ask = (rule: string, reason: string): Finding[] => [{ rule, risk: 'high', floor: 'ask', reason }];
    if (matches.includes('yes')) {
      return decision === 'deny'
        ? [forbidden('command.denied', `The owner has denied "${prefix}".`)]
        : ask('command.ask', `The owner wants to be asked about "${prefix}".`);
    }
    if (!matches.includes('maybe')) return [];
    return ask(
      'command.unresolved',
      'The text does not show all that will run, and the owner restricts some commands.',
    );
  });
}

/** A standing rule is offered only where it would have covered this very command. */
function offersFor(script: Script, { hosts, git, network }: CommandEffect): Grant[] {
  const commands = principals(script);
  const prefix = commands[0] && usualPrefix(commands[0]);
  if (!prefix || !script.plain || !commands.every((words) => startsWith(words, prefix))) return [];
  if (network ? hosts.length === 0 : !commands.every(writesGit)) return [];
  return [{ kind: 'command', prefix, hosts, git }];
}

function assessHosts(hosts: string[], sites: Sites): Finding[] {
  return hosts
    .flatMap((host) => parseUrl(host.replace('*.', 'https://')) ?? [])
    .flatMap((url): Finding[] => {
      const standing = standingOf(sites, url);
      if (standing === 'deny') return [forbidden('site.denied', 'The owner has denied this site.')];
      if (standing || isPublicHost(hostOf(url))) return [];
      const reason =
        "It would reach an address on this machine or its private network that is not on the owner's list.";
      return [{ rule: 'command.private', risk: 'high', floor: 'ask', reason }];
    });
}

const reasons = {
  network: "It would have network: the hosts shown and the owner's listed sites. It can run the workspace's scripts.",
  git: "It would write to .git, and can run the workspace's scripts. Hooks, and settings that run programs, stay as they are.",
  secrets: 'It would see files that may hold keys or passwords.',
  unsandboxed: "It would run outside the sandbox, with the owner's files and network.",
};

function assessDeletion(
  { ignored }: CommandEffect,
  script: Script,
  workspace: Workspace,
  cleanups: string[],
): Finding[] {
  const { root, git } = workspace;
  const deletes = script.commands.some(({ words }) => deletesFolders(words, root) && !(git && cleansUntracked(words)));
  if (!deletes || ignored?.every((path) => mayCleanUp(path, root, cleanups))) return [];
  const offers: Grant[] = ignored ? [{ kind: 'cleanup', paths: cleanupsFor(ignored, root) }] : [];
  const onlyCleans = script.commands.every(({ words }) => words[0] === 'git' || !deletesFolders(words, root));
  const reason =
    git && onlyCleans
      ? 'It can delete what git ignores, or other repositories. Undo has no copy of those.'
      : 'It deletes folders with all that is in them.';
  return [{ rule: 'command.recursive', risk: 'high', reason, offers }];
}

function assessCommand(effect: CommandEffect, { config }: Situation): Finding[] {
  const workspace = workspaceOf(config.workspaces, effect.cwd);
  if (!workspace?.terminal) return [forbidden('command.outside', 'This folder is in no workspace that runs commands.')];
  if (effect.client) {
    if (effect.git && !workspace.git) return [forbidden('command.git', 'This workspace does not allow git.')];
    const denied = assessHosts(effect.hosts, config.sites).filter(({ floor }) => floor === 'deny');
    return [...denied, { rule: 'command.client', risk: 'moderate', reason: 'The owner started it in the sandbox.' }];
  }
  const script = (effect.typed ? parseTyped : parseScript)(effect.command);
  const { rules } = config.commands;
  const findings = restrictions(script, rules);
  const high = (rule: string, reason: string, offers: Grant[] = []): number =>
    findings.push({ rule, risk: 'high', reason, offers });

  if (effect.unsandboxed) {
    const reason = [effect.noSandbox, reasons.unsandboxed].filter(Boolean).join(' ');
    return [...findings, { rule: 'command.unsandboxed', risk: 'critical', reason }];
  }
  const runsLeftovers = effect.network && mayRunFromTmp(effect.command, script);
  const allowed = runsLeftovers ? undefined : allowance(script, rules);
  const offers =
    findings.length > 0 || runsLeftovers || effect.secrets || !(effect.network || effect.git)
      ? []
      : offersFor(script, effect);
  const hostsAllowed = allowed?.hosts.length && effect.hosts.every((host) => allowed.hosts.includes(host));
  if (script.commands.some(({ words }) => pushes(words))) {
    if (effect.push?.workflows.length) high('command.workflows', 'It pushes workflow files, which CI will run.');
    // A commit that the owner refused can still be pushed by its id, and would come back with their next pull.
    else if (effect.push?.autoRun?.length) high('command.push', 'It pushes files that other programs run.');
    else if (effect.push?.adds === 'anything') high('command.push', 'It pushes commits that cannot be shown yet.');
    else if (!allowed) high('command.push', 'It pushes commits out of the repository.', offers);
  }
  if (effect.network && !hostsAllowed && !effect.toProgram) high('command.network', reasons.network, offers);
  findings.push(
    ...assessHosts(effect.hosts, config.sites).filter(
      ({ floor }) => floor === 'deny' || !(hostsAllowed || effect.toProgram),
    ),
  );
  if (effect.git && !allowed?.git && !workspace.git && !effect.toProgram) high('command.git', reasons.git, offers);
  if (effect.secrets && !effect.toProgram && !mayReadSecrets(effect.command, rules)) {
    const prefix = wholeCommand(effect.command);
    const grant: Grant = { kind: 'command', prefix, hosts: effect.hosts, git: false, secrets: true };
    const isOffered = prefixSchema.safeParse(prefix).success && principals(script).length > 0;
    high('command.secrets', reasons.secrets, isOffered ? [grant] : []);
  }
  if (workspace.write && !allowed)
    findings.push(...assessDeletion(effect, script, workspace, config.commands.cleanups));
  const staysPut = !effect.typed && !script.commands.some(({ words }) => words[0] === 'cd' || words[0] === 'pushd');
  const cwd = staysPut ? effect.cwd : undefined;
  if (workspace.write && !allowed && script.commands.some(({ words }) => movesOut(words, workspace.root, cwd))) {
    high('command.moveOut', 'It moves files out of the workspace, where they are lost.');
  }
  const reason = allowed ? "The owner's rule allows this command." : 'It runs in the sandbox.';
  return [...findings, { rule: allowed ? 'command.allowed' : 'command.sandboxed', risk: 'moderate', reason }];
}

function describeCommand(effect: CommandEffect): string {
  const { command, cwd, typed, network, hosts, git, secrets, unsandboxed, client } = effect;
  const powers = unsandboxed
    ? ['outside the sandbox']
    : [
        ...(network ? [`network: ${[...hosts, ...(client ? [] : ['listed sites'])].join(', ') || 'none'}`] : []),
        ...(effect.sealed?.length ? [`can send secrets ${effect.sealed.join(', ')}`] : []),
        ...(git ? ['writes .git'] : []),
        ...(secrets ? ['sees secrets'] : []),
      ];
  const place = typed && command ? `terminal opened in ${cwd}` : cwd;
  return powers.length > 0 ? `${place} (${powers.join('; ')})` : place;
}

const additions = {
  changes: "It can commit the work tree's changes first.",
  anything: 'The rest of the command can add other commits, with any files in them.',
};

/** As comments under the command, so that nothing in them reads as part of it. */
function describePush({ push }: CommandEffect): string {
  if (!push) return '';
  const section = (heading: string, lines: string[]): string[] => [heading, ...lines.map((line) => `  ${line}`)];
  const title = push.adds === 'anything' ? 'Commits that it may push:' : 'Commits to push:';
  const lines = [
    ...(push.workflows.length > 0 ? section('Workflow files, which CI will run:', push.workflows) : []),
    ...(push.autoRun?.length ? section('Files that other programs run after a pull:', push.autoRun) : []),
    ...section(push.commits.length > 0 ? title : 'No commit waits to be pushed yet.', push.commits),
    ...(push.adds ? [additions[push.adds]] : []),
  ];
  return `\n\n${lines.map((line) => `# ${line}`).join('\n')}`;
}

function assessConnection(effect: Extract<TerminalEffect, { kind: 'connect' }>, sites: Sites): Finding {
  const { url: address, hosts, client, addresses = [] } = effect;
  const url = parseUrl(address);
  const listed = url && siteEntry(sites, url);
  if (listed?.standing === 'deny') return forbidden('site.denied', 'The owner has denied this site.');
  const approved = url && siteEntry(Object.fromEntries(hosts.map((host) => [host, 'act'])), url);
  // `*` is for reading, and what goes through a tunnel cannot be seen.
  if (!url || !(approved || (!client && listed && listed.pattern !== '*'))) {
    return forbidden('connect.unlisted', 'This host was not approved for the command.');
  }
  if (isPublicHost(hostOf(url)) && !addresses.every(isPublicIp)) {
    return forbidden('connect.private', 'This public name leads to a private address.');
  }
  if (effect.unshown?.length) {
    return forbidden(
      'connect.unshown',
      'Since its push was approved, the command has committed workflows or files that other programs run. Push in a command of its own, so that the owner sees them.',
    );
  }
  return { rule: approved ? 'connect.approved' : 'connect.listed', risk: 'low', reason: 'This host is allowed.' };
}

export const commandRules: Rules<TerminalEffect> = {
  command: {
    changes: true,
    assess: assessCommand,
    describe: (effect) => ({
      what: effect.command ? 'Run a command' : 'Open a terminal',
      where: describeCommand(effect),
      ...(effect.command ? { detail: effect.command + describePush(effect), format: 'code' } : {}),
    }),
  },
  serve: {
    changes: true,
    assess: () => [
      {
        rule: 'command.serve',
        risk: 'high',
        reason: "The browser and this machine's programs could use what the terminal serves. Its pages have network.",
      },
    ],
    describe: ({ ports }) => ({
      what: 'Open ports while the terminal lives',
      where: ports.map((port) => `http://localhost:${port}`).join(', '),
    }),
  },
  connect: {
    changes: true,
    assess: (effect, { config }) => [assessConnection(effect, config.sites)],
    describe: ({ url }) => ({ what: 'Connect from a command', where: url }),
  },
};
