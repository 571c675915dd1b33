import * as z from 'zod';
import { throwIfAborted } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Part } from '../output/parts.ts';
import { defineTool } from './tool.ts';

const name = 'browser_batch';
/** MCP clients give up at 60 s, and would never learn which steps were done. */
const lastStartMs = 40_000;

const fields = z.record(z.string(), z.unknown());

/** Models also write `name`, `arguments`, `input` or `params`, or put the arguments beside the tool's name. */
function respellStep(step: unknown): unknown {
  const given = fields.safeParse(step).data ?? {};
  // Beside `tool`, a `name` is one of the arguments.
  const { [given.tool === undefined ? 'name' : 'tool']: tool, args, arguments: long, input, params, ...beside } = given;
  return { tool, args: args ?? long ?? input ?? params ?? beside };
}

const step = z.object({
  tool: z
    .string()
    .regex(/^\w{1,60}$/, "expected a tool's name")
    .refine((tool) => tool !== name, 'a batch cannot hold a batch'),
  args: z.looseObject({}).optional(),
});

const texts = (value: unknown, depth = 0): string[] =>
  typeof value === 'string' || typeof value === 'number'
    ? [String(value)]
    : value instanceof Object && depth < 10
      ? Object.values(value).flatMap((inner) => texts(inner, depth + 1))
      : [];

const batch = defineTool({
  name,
  description: 'Run tool calls in order. Stops at the first failure.',
  input: z.object({ steps: z.array(z.preprocess(respellStep, step)).min(1).max(50) }),
  respell: ({ calls, actions, ...args }) => ({ steps: calls ?? actions, ...args }),
  readOnly: false,
  destructive: true,
  may: [],
  // Each step is judged and logged by itself, where it is known which text is a password.
  effects: () => [],
  typed: ({ steps }) => steps.flatMap(({ args }) => texts(args)),
  run: async ({ steps }, { call, session, signal }) => {
    const started = Date.now();
    const parts: Part[] = [];
    for (const [index, { tool, args }] of steps.entries()) {
      try {
        throwIfAborted(signal);
        if (Date.now() - started > lastStartMs) throw new Failure('timeout', 'The batch ran out of time before it.');
        const reply = await call(tool, args);
        parts.push(`Step ${index + 1}, ${tool}:`, ...reply);
      } catch (error) {
        const { code, message, details } = Failure.from(error);
        const rest = `Steps done before it: ${index}. Steps not run after it: ${steps.length - index - 1}.`;
        if (signal.aborted) session.notify(`A batch was cut short at step ${index + 1}. ${rest}`);
        // A failure starts the reply, so what the earlier steps said follows it.
        session.notify(...parts);
        throw new Failure(code, `Step ${index + 1} (${tool}) failed. ${rest} ${message}`, ...details);
      }
    }
    return parts;
  },
});

export const batchTools = [batch];
