import * as z from 'zod';
import { clip } from '../../protocol/text.ts';
import type { Part } from '../base/parts.ts';
import { redactedMark } from '../base/redact.ts';
import { execute } from '../capabilities/terminal/exec.ts';
import { gitFacts } from '../capabilities/terminal/git/facts.ts';
import { commandText } from '../capabilities/terminal/output.ts';
import { commandEffect, needsOf } from '../capabilities/terminal/request.ts';
import { runsAlone, type Terminal, type Wait } from '../capabilities/terminal/terminal.ts';
import { loopbackPort } from '../policy/command-needs.ts';
import { parseScript } from '../policy/command-parse.ts';
import type { CommandEffect } from '../policy/commands.ts';
import { listWorkspaces } from '../policy/paths.ts';
import type { Aliases } from './arguments.ts';
import { wordOf } from './arguments.ts';
import { dryRun, rehearse } from './dry-run.ts';
import type { Context, Tool, ToolDefinition } from './tool.ts';
import { cursor, toolsUsing } from './tool.ts';

const defineTool = toolsUsing('terminals');

/** A command is one argument of a process, and Linux takes 128 KiB for that. */
const maxCommandBytes = 100_000;
/** The kernel drops the rest of a line that a program reads without line editing of its own. */
const maxLineBytes = 4095;
/** MCP clients give up on a call at 60 s. */
const defaultSeconds = { exec: 50, pattern: 30, quiet: 10 };

const shellText = z
  .string()
  .refine((text) => !text.includes('\0'), 'has a NUL character')
  .refine((text) => Buffer.byteLength(text) <= maxCommandBytes, `is over ${maxCommandBytes} bytes; put it in a file`)
  .refine(
    (text) => !(text.includes(redactedMark) && /<<|\b(?:echo|printf)\b[^;|&]{0,10000}>/.test(text)),
    `would write ${redactedMark}, and so destroy any secret that this stands for; use fs_edit or fs_write, which check`,
  );
const flag = z.boolean().optional();
const id = z.coerce.string().optional();
const cwd = z.string().optional();
const hosts = z.array(z.string()).max(20).optional();
const timeoutSeconds = z.coerce.number().min(0).max(3600).optional();
/** Other tools of this kind take these. Passing over one would run a different command from the one that was meant. */
const refused = {
  env: z.never({ error: 'is not taken; set variables in the command, as in NAME=value program' }).optional(),
  stdin: z.never({ error: 'is not taken; use a pipe or a here-document in the command' }).optional(),
  args: z.never({ error: 'is not taken; put the arguments in the command' }).optional(),
};
const waitFor = z.string().max(1000).optional();

const aliases: Aliases = {
  command: 'cmd script',
  cwd: 'workdir workingDirectory dir directory path',
  id: 'terminal terminalId session sessionId',
  text: 'input data command cmd keys',
  enter: 'submit newline',
  waitFor: 'pattern until expect',
  timeoutSeconds: 'timeoutSec timeoutSecs',
  ports: 'port',
  hosts: 'host',
};

/** Other tools count a bare `timeout` in milliseconds. */
function inSeconds([key, value]: [string, unknown]): [string, unknown] {
  const word = wordOf(key);
  if (word !== 'timeout' && word !== 'timeoutms') return [key, value];
  return ['timeoutSeconds', word === 'timeoutms' || Number(value) >= 1000 ? Number(value) / 1000 : value];
}

/** Offered where a workspace runs commands, and taking arguments under the names that other tools of this kind use. */
function terminalTool<Input extends z.ZodObject, Seen = undefined>(
  tool: ToolDefinition<'terminals', Input, Seen>,
): Tool {
  return defineTool({
    ...tool,
    effects: (args, seen) => (args.dryRun ? [] : tool.effects(args, seen)),
    run: (args, context, seen) =>
      args.dryRun ? rehearse(tool.effects(args, seen), context) : tool.run(args, context, seen),
    offered: ({ readOnly }, { workspaces }) => !readOnly && listWorkspaces(workspaces).some(({ terminal }) => terminal),
    aliases,
    convert: (args) => Object.fromEntries(Object.entries(args).map(inSeconds)),
  });
}

const waitOf = (args: { waitFor?: string | undefined; timeoutSeconds?: number | undefined }): Wait => ({
  pattern: args.waitFor,
  seconds: args.timeoutSeconds ?? (args.waitFor ? defaultSeconds.pattern : defaultSeconds.quiet),
});

/** The keys for `text`. Enter follows, unless the text already ends in a key of its own. */
function keysOf(text: string, enter: boolean): string {
  const lines = text.replace(/\r\n?/g, '\n');
  return enter && !/\p{Cc}(?:[[O][\d;]*[A-Z~])?$/u.test(lines) ? `${lines}\n` : lines;
}

function typeAndRead(
  terminal: Terminal,
  keys: string,
  judged: CommandEffect,
  wait: Wait,
  context: Context<'terminals'>,
): Promise<Part[]> {
  return context.terminals.undoable({ ...judged, by: context.session }, async () => {
    const mayBeCut = !terminal.isAtPrompt && keys.split('\n').some((line) => Buffer.byteLength(line) > maxLineBytes);
    // What the owner changed while the terminal slept must be noted before it wakes.
    await terminal.job.checkWorkspace();
    terminal.type(keys, judged);
    const { effect, view } = terminal.job;
    const needs = needsOf(parseScript(judged.command), effect.cwd, view.workspace, context);
    const lacks = (needs.git && !effect.git) || (needs.hosts.some((host) => !loopbackPort(host)) && !effect.network);
    const note =
      lacks && !effect.unsandboxed ? ['This terminal has no network or .git access. Use terminal_exec for that.'] : [];
    if (mayBeCut) note.push(`A program that reads whole lines gets only the first ${maxLineBytes} bytes of each.`);
    return [...(await terminal.read(wait, context.signal, context.terminals.outputs)), ...note];
  });
}

const exec = terminalTool({
  name: 'terminal_exec',
  description:
    'Run bash in a sandbox without network or secret files. Installs, git and the options may wait for the owner; what they need is inferred.',
  input: z.object({
    command: shellText.refine((text) => text.trim() !== '', 'is empty'),
    cwd,
    timeoutSeconds,
    hosts,
    network: flag,
    git: flag,
    secrets: flag,
    unsandboxed: flag,
    dryRun,
    cursor,
    ...refused,
  }),
  unlisted: ['cursor', 'env', 'stdin', 'args'],
  readOnly: false,
  destructive: true,
  may: ['command'],
  look: commandEffect,
  effects: (_, effect) => [effect],
  run: (args, context, effect) =>
    context.terminals.undoable({ ...effect, by: context.session }, () =>
      execute(effect, args.timeoutSeconds || defaultSeconds.exec, context),
    ),
});

const open = terminalTool({
  name: 'terminal_open',
  description: 'Open a lasting shell, for servers and REPLs. The browser and other commands can reach its ports.',
  input: z.object({
    command: shellText.optional(),
    cwd,
    ports: z.array(z.coerce.number().int().min(1).max(65_535)).max(10).optional(),
    hosts,
    secrets: flag,
    waitFor,
    timeoutSeconds,
    network: flag,
    git: flag,
    dryRun,
    ...refused,
  }),
  unlisted: ['timeoutSeconds', 'network', 'git', 'dryRun', 'env', 'stdin', 'args'],
  readOnly: false,
  destructive: true,
  may: ['command', 'serve'],
  look: async (args, context): Promise<CommandEffect> => ({
    ...(await commandEffect({ ...args, ports: args.ports ?? [] }, context)),
    command: args.command?.trim() ? keysOf(args.command, true) : '',
    typed: true,
  }),
  effects: ({ ports = [] }, effect) => [
    effect,
    ...(ports.length > 0 ? [{ kind: 'serve' as const, cwd: effect.cwd, ports: [...new Set(ports)] }] : []),
  ],
  run: async (args, context, effect) => {
    const terminal = await context.terminals.open(effect, [...new Set(args.ports)], context);
    if (!effect.command || !terminal.isOpen)
      return terminal.read({ seconds: 0 }, context.signal, context.terminals.outputs);
    if (runsAlone(effect)) return readOn(terminal, waitOf(args), context);
    return typeAndRead(terminal, effect.command, effect, waitOf(args), context);
  },
});

const write = terminalTool({
  name: 'terminal_write',
  description: 'Type into a terminal, press Enter, and read.',
  input: z.object({ id, text: shellText, enter: flag, waitFor, timeoutSeconds, dryRun }),
  unlisted: ['dryRun'],
  readOnly: false,
  destructive: true,
  may: ['command'],
  look: async ({ id, text, enter = true }, { terminals, session }) => {
    const terminal = terminals.find(session, id);
    const keys = keysOf(text, enter);
    const effect = terminal.effectOf(keys);
    const { pid, sandbox, view } = terminal.job;
    const folder = (pid && sandbox?.folder?.(pid)) || effect.cwd;
    const facts = await gitFacts(
      parseScript(effect.command),
      folder,
      view.workspace.root,
      await terminals.runner.git(),
    );
    return { terminal, keys, effect: { ...effect, ...facts } };
  },
  effects: (_, { effect }) => [effect],
  run: (args, context, { terminal, keys, effect }) => typeAndRead(terminal, keys, effect, waitOf(args), context),
});

/** Reads on while the terminal's last command may still be changing files. */
const readOn = (terminal: Terminal, wait: Wait, context: Context<'terminals'>): Promise<Part[]> =>
  context.terminals.undoable({ ...terminal.job.effect, command: terminal.job.command, by: context.session }, () =>
    terminal.read(wait, context.signal, context.terminals.outputs),
  );

/** What the tools that start nothing have in common. */
const onTerminal = { may: [], effects: () => [] };

const read = terminalTool({
  ...onTerminal,
  name: 'terminal_read',
  description: 'New output of a terminal, once it is quiet or matches waitFor (text or regex).',
  input: z.object({ id, waitFor, timeoutSeconds, cursor, output: z.int().optional() }),
  unlisted: ['cursor', 'output'],
  readOnly: true,
  run: ({ output, ...args }, context) =>
    output
      ? context.terminals.outputs.middleOf(context.session, output)
      : readOn(context.terminals.find(context.session, args.id), waitOf(args), context),
});

const interrupt = terminalTool({
  ...onTerminal,
  name: 'terminal_interrupt',
  description: 'Press Ctrl-C.',
  input: z.object({ id }),
  readOnly: false,
  run: ({ id }, context) => {
    const terminal = context.terminals.find(context.session, id);
    terminal.interrupt();
    return readOn(terminal, waitOf({}), context);
  },
});

const close = terminalTool({
  ...onTerminal,
  name: 'terminal_close',
  description: 'End a terminal and its programs.',
  input: z.object({ id }),
  readOnly: false,
  destructive: true,
  run: async ({ id }, { terminals, session }) => {
    const terminal = terminals.find(session, id);
    await terminals.close(terminal);
    return [`terminal ${terminal.id}: closed`];
  },
});

const list = terminalTool({
  ...onTerminal,
  name: 'terminal_list',
  description: 'Your terminals.',
  input: z.object({}),
  readOnly: true,
  run: (_, { terminals, session }) => {
    const lines = terminals
      .of(session)
      .flatMap(({ id, state, ports, job }) => [
        `terminal ${id}: ${state}${ports.length > 0 ? `; ports ${ports.join(', ')}` : ''}`,
        ...commandText(`${job.effect.cwd} $ ${clip(job.command.trim(), 200)}`),
      ]);
    return lines.length > 0 ? lines : ['You have no terminals.'];
  },
});

export const terminalTools = [exec, open, write, read, interrupt, close, list];
