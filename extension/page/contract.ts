// What the driver asks of a document. Page code imports only the types, which keeps zod out of every frame.
import * as z from 'zod';
import { elementSchema, outcomeSchema } from '../../protocol/driver.ts';
import { failureSchema, noParams, untrustedSchema } from '../../protocol/schemas.ts';
import { viewContract } from './view-contract.ts';

const element = z.object({ ref: z.string() });
const field = element.extend({ value: z.string() });

export const pageContract = {
  ...viewContract,
  start: { params: noParams, result: outcomeSchema },
  changes: { params: noParams, result: outcomeSchema },
  greetFrame: { params: element.extend({ token: z.string() }), result: z.void() },
  frameAddress: { params: element, result: untrustedSchema },
  /** The ref of the frame that has the focus, if one has. */
  focusedFrame: { params: noParams, result: z.string().nullable() },
  /** Without a ref, the focused element. */
  describe: { params: element.partial(), result: elementSchema },
  /** Waits until a click would reach the element, and then lets no other element have that click. */
  aim: { params: element, result: z.object({ x: z.number(), y: z.number() }) },
  landed: { params: noParams, result: z.boolean() },
  /** Says what input is still needed to give the field its value. */
  prepareField: { params: field, result: z.enum(['insert', 'click', 'none']) },
  readBack: { params: field, result: untrustedSchema.nullable() },
  select: { params: element.extend({ values: z.array(z.string()) }), result: z.void() },
};
export type PageContract = typeof pageContract;

export interface PageRequest<M extends keyof PageContract = keyof PageContract> {
  method: M;
  params: z.output<PageContract[M]['params']>;
  /** Taken by a document that has no ref prefix yet. */
  prefix: string;
}

export const pageReplySchema = z.object({
  prefix: z.string(),
  /** The address of a document that has no origin. */
  opaqueUrl: z.string().optional(),
  result: z.unknown().optional(),
  error: failureSchema.optional(),
});
export type PageReply = z.infer<typeof pageReplySchema>;
