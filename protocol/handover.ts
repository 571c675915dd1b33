// Tabs as the owner sees them, to hand them to agents and take them back.
import * as z from 'zod';
import { nothing, tabIdSchema } from './schemas.ts';

export const tabViewSchema = z.object({
  id: tabIdSchema,
  url: z.string(),
  title: z.string(),
  /** The agent that holds it. */
  agent: z.string().nullable(),
  /** The agents that work in the tab's browser, and so could be given it. */
  takers: z.array(z.string()),
});
export type TabView = z.infer<typeof tabViewSchema>;

/** An agent asks the owner to take over a tab. `reason` is in the agent's words. */
export const helpRequestSchema = z.object({
  agent: z.string(),
  client: z.string(),
  tab: tabIdSchema,
  url: z.string(),
  reason: z.string(),
  taken: z.boolean(),
});
export type HelpRequest = z.infer<typeof helpRequestSchema>;

export const handoverContract = {
  /** To an agent, or with `null` to the owner. Handing a tab to the agent that asked for help there ends its wait. */
  handTab: { params: z.object({ tab: tabIdSchema, agent: z.string().nullable() }), result: nothing },
  declineHelp: { params: z.object({ agent: z.string() }), result: nothing },
};
