// What an agent can do on a page. Each action carries its elements as they were judged, for the page to check again.
import * as z from 'zod';
import { aboutSchema } from './about.ts';
import { untrustedSchema } from './schemas.ts';

export const refSchema = z.string().regex(/^[A-Za-z0-9]{1,32}$/, 'expected a ref from a snapshot, such as e4');

export const elementSchema = z.object({
  ref: refSchema,
  /** `role "name"` of what input to it activates. Its source is the origin of the element's frame. */
  label: untrustedSchema,
  /** Where activating it leads, for a plain link to another http(s) document or a place in this one. */
  link: untrustedSchema.optional(),
  /** A field for a password or card number. */
  secret: z.boolean(),
  /** The kind of sealed secret that it can take. */
  takes: z.enum(['password', 'code']).optional(),
  /** The button that Enter in this field activates. */
  submits: untrustedSchema.optional(),
  about: aboutSchema.optional(),
});
export type ElementInfo = z.infer<typeof elementSchema>;

export const pointSchema = z.object({ x: z.number(), y: z.number() });
export type Point = z.infer<typeof pointSchema>;

export const buttonSchema = z.enum(['left', 'right', 'middle']);
export const directionSchema = z.enum(['up', 'down', 'left', 'right', 'top', 'bottom']);

export const actionSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('click'),
    on: elementSchema,
    count: z.int(),
    button: buttonSchema,
    /** CDP's bits for the keys that are held. */
    modifiers: z.int(),
  }),
  z.object({ kind: z.literal('hover'), on: elementSchema }),
  z.object({
    kind: z.literal('fill'),
    fields: z.array(
      z.object({
        on: elementSchema,
        value: z.string(),
        oldText: z.string().optional(),
        sealed: z.boolean().optional(),
      }),
    ),
    /** The last field is left too, so that it fires `change`. */
    leave: z.boolean().optional(),
    slowly: z.boolean(),
    submit: z.boolean(),
  }),
  z.object({ kind: z.literal('select'), on: elementSchema, values: z.array(z.string()) }),
  /** Without `focus`, the element must still have the focus. `pastes` is set when that was judged too. */
  z.object({ kind: z.literal('press'), on: elementSchema, key: z.string(), focus: z.boolean(), pastes: z.boolean() }),
  z.object({
    kind: z.literal('scroll'),
    on: elementSchema.optional(),
    direction: directionSchema.optional(),
    pixels: z.number().optional(),
  }),
  z.object({
    kind: z.literal('drag'),
    on: elementSchema,
    to: elementSchema.optional(),
    by: pointSchema,
    holdMs: z.number().optional(),
  }),
]);
export type Action = z.infer<typeof actionSchema>;
export type ActionOf<Kind extends Action['kind']> = Extract<Action, { kind: Kind }>;

/** What the agent should know of a page, beyond its text. */
export const notesSchema = z
  .array(
    z.enum([
      'editorPart',
      'editorUnread',
      'otherApp',
      'print',
      'permission',
      'chooser',
      'localNetwork',
      'dialogsDismissed',
      'leaveAgain',
    ]),
  )
  .optional();
export type Note = NonNullable<z.infer<typeof notesSchema>>[number];

/** What the agent should know of an action, beyond what changed on the page. */
export const remarksSchema = z.object({
  /** Fields whose value, read back, is not what was typed. */
  differs: z.array(untrustedSchema).optional(),
  caveat: z.enum(['pressOnly', 'singleClick', 'requestPending', 'tabClosed', 'download', 'busy']).optional(),
  /** Fields that kept a form from being sent, each with the browser's message. */
  invalid: z.array(untrustedSchema).optional(),
  notes: notesSchema,
  /** Where the scrolled pane stands, in pixels. */
  scrolled: z.object({ at: z.int(), of: z.int(), moved: z.boolean() }).optional(),
});
export type Remarks = z.infer<typeof remarksSchema>;
