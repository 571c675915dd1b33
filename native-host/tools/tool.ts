import * as z from 'zod';
import type { SessionOptions, ToolListing } from '../../protocol/agent.ts';
import { parseInput } from '../../protocol/rpc.ts';
import type { Part } from '../base/parts.ts';
import type { Browser } from '../capabilities/browser/browser.ts';
import type { Handovers } from '../capabilities/browser/handovers.ts';
import type { Devtools } from '../capabilities/devtools/devtools.ts';
import type { Files } from '../capabilities/files/files.ts';
import type { RecipeStore } from '../capabilities/recipes/store.ts';
import type { Terminals } from '../capabilities/terminal/terminals.ts';
import type { Approvals } from '../kernel/approvals.ts';
import type { Permits } from '../kernel/permits.ts';
import type { Call } from '../kernel/sessions.ts';
import type { Config } from '../policy/config.ts';
import type { Verdict } from '../policy/decide.ts';
import type { Effect, EffectKind } from '../policy/effects.ts';
import type { Aliases, Args } from './arguments.ts';
import { ignoredNote, respelled } from './arguments.ts';

/** All that tools can work with. A family names those that it needs, and is handed no others. */
export interface Capabilities {
  approvals: Approvals;
  permits: Permits;
  recipes: RecipeStore;
  browser: Browser;
  handovers: Handovers;
  devtools: Devtools;
  files: Files;
  terminals: Terminals;
}
export type Need = keyof Capabilities;

export interface CallContext extends Call {
  /** True once the owner has approved this very call. */
  approved: boolean;
  /** The config in force for this agent. */
  config(): Config;
  /** What the kernel would say to these effects. */
  preview(effects: Effect[]): Verdict;
  /** Whether a reply would hide a sealed value in this text, or one from a secret file. */
  hides(text: string): boolean;
  /** Adds to the call's record in the audit log. */
  record(facts: { exit: number }): void;
  /** Sends another call through the gate. */
  call(tool: string, args: unknown): Promise<Part[]>;
}

export type Context<Needs extends Need> = CallContext & Pick<Capabilities, Needs>;

interface Traits {
  name: string;
  description: string;
  /** Whether it only reads and navigates. `--read-only` lists no others. */
  readOnly: boolean;
  /** What clients are told of a tool that `--read-only` lists, but that can close a tab or finish another call. */
  readOnlyHint?: false;
  destructive?: boolean;
  /** The kinds of effect that it can have. The gate refuses any other. */
  may: EffectKind[];
  /** Whether this client is offered the tool. By default all are. */
  offered?(options: SessionOptions, config: Config): boolean;
}

export interface ToolDefinition<Needs extends Need, Input extends z.ZodObject, Seen> extends Traits {
  input: Input;
  /** Arguments that are taken but left out of the listing, where each costs tokens. */
  unlisted?: string[];
  aliases?: Aliases;
  /** For what other tools say in another unit or form. It sees the arguments once the aliases are resolved. */
  convert?(args: Args): Args;
  /** Gathers, without changing anything, the facts that the effects depend on. It runs again after an approval. */
  look?(args: z.output<Input>, context: Context<Needs>): Promise<Seen> | Seen;
  effects(args: z.output<Input>, seen: Seen): Effect[];
  /** Text that may be a password. The log keeps it only where an effect shows that it is not. */
  typed?(args: z.output<Input>): string[];
  run(args: z.output<Input>, context: Context<Needs>, seen: Seen): Promise<Part[]> | Part[];
}

export interface Plan {
  effects: Effect[];
  run(context: CallContext): Promise<Part[]> | Part[];
}

export interface ValidCall {
  args: Record<string, unknown>;
  typed: string[];
  plan(context: CallContext, capabilities: Capabilities): Promise<Plan>;
}

export interface Tool extends Traits {
  listing(): ToolListing;
  validate(args: unknown): ValidCall;
}

/** Every client pays for the list in each of its prompts, so what a model does not need is left out. */
function inputSchema(input: z.ZodObject, unlisted: string[] = []): ToolListing['inputSchema'] {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      for (const key of ['pattern', 'minLength', 'maxLength', 'minItems', 'maxItems', 'minimum', 'maximum']) {
        delete jsonSchema[key];
      }
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  for (const name of unlisted) delete schema.properties?.[name];
  return { ...schema, type: 'object' };
}

const anyArguments = z.looseObject({});

function pick<Needs extends Need>(all: Capabilities, needs: Needs[]): Pick<Capabilities, Needs> {
  // TypeScript cannot follow keys through `fromEntries`.
  return Object.fromEntries(needs.map((need) => [need, all[need]])) as Pick<Capabilities, Needs>;
}

/** Returns the function by which a family with these needs declares its tools. */
export const toolsUsing =
  <Needs extends Need = never>(...needs: Needs[]) =>
  <Input extends z.ZodObject, Seen = undefined>(tool: ToolDefinition<Needs, Input, Seen>): Tool => {
    const { name, description, readOnly, readOnlyHint = readOnly, destructive = false } = tool;
    const aliases = { target: 'ref uid', ...tool.aliases };
    let listing: ToolListing | undefined;
    return {
      ...tool,
      listing: () => {
        const annotations = { readOnlyHint, destructiveHint: destructive };
        listing ??= { name, description, inputSchema: inputSchema(tool.input, tool.unlisted), annotations };
        return listing;
      },
      validate: (raw) => {
        const given = respelled(tool.input.shape, aliases, parseInput(anyArguments, raw ?? {}));
        const converted = tool.convert?.(given) ?? given;
        const args = parseInput(tool.input, converted);
        const ignored = ignoredNote(name, tool.input.shape, converted);
        return {
          args,
          typed: tool.typed?.(args) ?? [],
          plan: async (context, capabilities) => {
            const own = pick(capabilities, needs);
            // A tool without `look` has `Seen` inferred as undefined.
            const seen = (await tool.look?.(args, { ...context, ...own })) as Seen;
            return {
              effects: tool.effects(args, seen),
              run: (cleared) => {
                if (ignored) cleared.session.notify(ignored);
                return tool.run(args, { ...cleared, ...own }, seen);
              },
            };
          },
        };
      },
    };
  };

/** Tells a model that the tool's replies can have more pages. The gate takes a cursor for any tool, listed or not. */
export const cursor = z.string().optional().describe('From a "more:" line');
