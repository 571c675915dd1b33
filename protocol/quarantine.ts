// Files that commands created and other programs would run, as the owner sees and settles them.
import * as z from 'zod';
import { nothing } from './schemas.ts';

export const heldViewSchema = z.object({
  id: z.string(),
  path: z.string(),
  /** What was running when it appeared. */
  command: z.string(),
  content: z.string(),
  /** False when `content` is cut short. */
  complete: z.boolean(),
});
export type HeldView = z.infer<typeof heldViewSchema>;

export const quarantineContract = {
  settleHeld: { params: z.object({ id: z.string(), restore: z.boolean() }), result: nothing },
};
