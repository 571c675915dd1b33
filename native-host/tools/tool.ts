import * as z from 'zod';
import type { SessionOptions, ToolListing } from '../../protocol/agent.ts';
import { parseInput } from '../../protocol/rpc.ts';
import type { Part } from '../output/parts.ts';
import type { Config } from '../policy/config.ts';
import type { Effect, EffectKind } from '../policy/effects.ts';
import type { Services } from '../services.ts';
import type { Session } from '../sessions.ts';

export interface Context extends Services {
  session: Session;
  signal: AbortSignal;
  /** True once the owner has approved this very call. */
  approved: boolean;
  /** Sends another call through the gate. */
  call(tool: string, args: unknown): Promise<Part[]>;
}

interface Traits {
  name: string;
  description: string;
  /** Whether it only reads and navigates. `--read-only` lists no others. */
  readOnly: boolean;
  destructive?: boolean;
  /** The kinds of effect that it can have. The gate refuses any other. */
  may: EffectKind[];
  /** Whether this client is offered the tool. By default all are. */
  offered?(options: SessionOptions, config: Config): boolean;
}

export interface ToolDefinition<Input extends z.ZodObject, Seen> extends Traits {
  input: Input;
  /** Arguments that are taken but left out of the listing, where each costs tokens. */
  unlisted?: string[];
  /** Turns other spellings of the arguments into those of `input`. */
  respell?(args: Record<string, unknown>): Record<string, unknown>;
  /** Gathers, without changing anything, the facts that the effects depend on. It runs again after an approval. */
  look?(args: z.output<Input>, context: Context): Promise<Seen> | Seen;
  effects(args: z.output<Input>, seen: Seen): Effect[];
  /** Text that may be a password. The log keeps it only where an effect shows that it is not. */
  typed?(args: z.output<Input>): string[];
  run(args: z.output<Input>, context: Context, seen: Seen): Promise<Part[]> | Part[];
}

export interface Plan {
  effects: Effect[];
  run(context: Context): Promise<Part[]> | Part[];
}

export interface ValidCall {
  args: Record<string, unknown>;
  typed: string[];
  plan(context: Context): Promise<Plan>;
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

/** A later page needs none of the tool's other arguments. */
const laterPage = z.object({ cursor: z.string().min(1) });

export function defineTool<Input extends z.ZodObject, Seen = undefined>(tool: ToolDefinition<Input, Seen>): Tool {
  const { name, description, readOnly, destructive = false } = tool;
  let listing: ToolListing | undefined;
  return {
    ...tool,
    listing: () => {
      const annotations = { readOnlyHint: readOnly, destructiveHint: destructive };
      listing ??= { name, description, inputSchema: inputSchema(tool.input, tool.unlisted), annotations };
      return listing;
    },
    validate: (raw) => {
      const given = tool.respell?.(parseInput(anyArguments, raw ?? {})) ?? raw ?? {};
      const paging = 'cursor' in tool.input.shape && laterPage.safeParse(given).data;
      if (paging)
        return { args: paging, typed: [], plan: () => Promise.reject(new Error('The gate serves later pages.')) };
      const args = parseInput(tool.input, given);
      return {
        args,
        typed: tool.typed?.(args) ?? [],
        plan: async (context) => {
          // A tool without `look` has `Seen` inferred as undefined.
          const seen = (await tool.look?.(args, context)) as Seen;
          return { effects: tool.effects(args, seen), run: (granted) => tool.run(args, granted, seen) };
        },
      };
    },
  };
}

/** A tool that takes this argument is paged by the gate, and is not run for later pages. */
export const cursor = z.string().optional().describe('From a "more:" line');
