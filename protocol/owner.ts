// What the owner sees and can do, in the popup, in the panel and at the console.

import * as z from 'zod';
import { agentStateSchema } from './agent.ts';
import { handoverContract, helpRequestSchema, tabViewSchema } from './handover.ts';
import { historyContract, sentenceSchema } from './history.ts';
import { quarantineContract, quarantinedViewSchema } from './quarantine.ts';
import { recipeViewSchema } from './recipes.ts';
import type { Handlers } from './rpc.ts';
import {
  levelMeanings,
  levelSchema,
  noParams,
  nothing,
  policyProfileSchema,
  riskSchema,
  standingSchema,
} from './schemas.ts';
import { secretViewSchema } from './secrets.ts';
import { checkpointViewSchema, undoContract } from './undo.ts';

/** One effect of a call. Only `what` is Chaperone's own wording. */
export const shownEffectSchema = z.object({
  /** What the agent did, in words. It is shown first. */
  lead: z.string().optional(),
  what: z.string(),
  where: z.string(),
  detail: z.string().optional(),
  /** The rest, which is shown on request. */
  folded: z.string().optional(),
  format: z.enum(['text', 'code', 'diff']).optional(),
});
export type ShownEffect = z.infer<typeof shownEffectSchema>;

export const approvalViewSchema = z.object({
  id: z.string(),
  client: z.string(),
  tool: z.string(),
  risk: riskSchema,
  effects: z.array(shownEffectSchema),
  reasons: z.array(z.string()),
  /** Labels of the standing grants that would cover this request. An answer names one by its index. */
  offers: z.array(z.string()),
  expiresAt: z.number(),
});
export type ApprovalView = z.infer<typeof approvalViewSchema>;

export const grantViewSchema = z.object({ id: z.string(), label: z.string(), lasts: z.string() });
export type GrantView = z.infer<typeof grantViewSchema>;

const callSchema = z.object({
  seq: z.int(),
  tool: z.string(),
  where: z.string(),
  outcome: z.string(),
  sentence: sentenceSchema,
  note: z.string().optional(),
});

const siteLevelSchema = z.object({
  site: z.string(),
  /** The widest that any agent has now. */
  level: standingSchema,
  /** Where a grant gives that level: how long it lasts, and what the list itself says. */
  lasts: z.string().optional(),
  listed: standingSchema.optional(),
});
export type SiteLevel = z.infer<typeof siteLevelSchema>;

export const agentViewSchema = z.object({
  id: z.string(),
  name: z.string(),
  paused: z.boolean(),
  /** The task of its permit, in the agent's words. */
  task: z.string().optional(),
  /** Its current tab. */
  tab: z.object({ id: z.string(), title: z.string(), url: z.string() }).optional(),
  activity: z.array(callSchema),
});
export type AgentView = z.infer<typeof agentViewSchema>;

export const ownerStateSchema = z.object({
  pid: z.int(),
  browser: z.enum(['stopped', 'headless', 'visible']),
  paused: z.boolean(),
  profile: policyProfileSchema.optional(),
  configProblem: z.string().optional(),
  agents: z.array(agentViewSchema),
  grants: z.array(grantViewSchema),
  approvals: z.array(approvalViewSchema),
  quarantine: z.array(quarantinedViewSchema),
  tabs: z.array(tabViewSchema),
  help: z.array(helpRequestSchema),
  /** Sites that the strict network has kept out. */
  blocked: z.array(z.string()),
  /** With the levels that grants give. */
  sites: z.record(z.string(), standingSchema),
  siteLevels: z.array(siteLevelSchema),
  rules: z.array(z.object({ id: z.string(), label: z.string() })),
  secrets: z.array(secretViewSchema),
  recipes: z.array(recipeViewSchema),
  workspaces: z.array(z.object({ root: z.string(), allows: z.array(z.string()) })),
  /** The number of the latest audit record. */
  auditSeq: z.int(),
  lastChange: checkpointViewSchema.optional(),
  /** Changes to the stored config that would allow more, and wait for the owner. */
  widening: z.object({ id: z.string(), changes: z.array(z.string()) }).optional(),
});
export type OwnerState = z.infer<typeof ownerStateSchema>;

export const waitingCount = ({ approvals, help, quarantine, widening }: OwnerState): number =>
  approvals.length + help.length + quarantine.length + (widening ? 1 : 0);

/** The id at the end of a client's label. */
export const agentIdOf = (client: string): string => client.slice(client.lastIndexOf('#') + 1);

/** What the level means, for an offer that gives a site one. */
export function levelNote(offer: string): string | undefined {
  const level = levelSchema.safeParse(/^Allow \S+ at level (\w+)$/.exec(offer)?.[1]).data;
  return level && levelMeanings[level];
}

export const durationSchema = z.enum(['connection', 'hour', 'always']);
export type Duration = z.infer<typeof durationSchema>;

export const durations: Record<Duration, string> = {
  connection: 'for this connection',
  hour: 'for an hour',
  always: 'for good',
};

export const answerSchema = z.object({
  id: z.string(),
  duration: durationSchema.optional(),
  choice: z.union([z.enum(['once', 'deny']), z.int().min(0)]),
});
export type Answer = z.infer<typeof answerSchema>;

export const auditHeadSchema = z.object({ seq: z.int(), hash: z.string() });

export const ownerHostContract = {
  ...handoverContract,
  ...historyContract,
  ...quarantineContract,
  ...undoContract,
  /** Waits for a head of the audit log that is newer than `known`. */
  nextAuditHead: { params: z.object({ known: auditHeadSchema.optional() }), result: auditHeadSchema },
  state: { params: noParams, result: ownerStateSchema },
  answer: { params: answerSchema, result: nothing },
  revoke: { params: z.object({ id: z.string() }), result: nothing },
  setPaused: { params: z.object({ paused: z.boolean() }), result: nothing },
  setAgent: { params: z.object({ id: z.string(), state: agentStateSchema }), result: nothing },
  setSite: { params: z.object({ site: z.string(), standing: standingSchema.nullable() }), result: nothing },
  /** Refuses a site that is listed or denied. */
  addSite: { params: z.object({ site: z.string(), standing: standingSchema }), result: z.literal(true) },
  removeRule: { params: z.object({ id: z.string() }), result: nothing },
  removeRecipe: { params: z.object({ name: z.string() }), result: nothing },
  removeWorkspace: { params: z.object({ root: z.string() }), result: nothing },
  /** A command is about to store this entry. True if grants for a connection were all that there was to remove. */
  overruleGrants: { params: z.object({ site: z.string(), standing: standingSchema.nullable() }), result: z.boolean() },
  settleWidening: { params: z.object({ id: z.string(), accept: z.boolean() }), result: nothing },
  /** The extension stopped a WebSocket, which the host's guard never sees. */
  noteBlocked: {
    params: z.object({ url: z.url({ protocol: /^https?$/ }), from: z.string().optional() }),
    result: nothing,
  },
  /** Whether somebody at this end can answer. */
  attend: { params: z.object({ present: z.boolean() }), result: nothing },
};

const judgementSchema = z.object({ decision: z.enum(['allow', 'ask', 'deny']), rule: z.string(), risk: riskSchema });
const explanationSchema = judgementSchema.extend({
  findings: z.array(judgementSchema.extend({ what: z.string(), where: z.string(), reason: z.string() })),
});
export type Explanation = z.infer<typeof explanationSchema>;

/** The owner's socket adds what only commands need. */
export const consoleHostContract = {
  ...ownerHostContract,
  explain: { params: z.object({ tool: z.string(), args: z.unknown() }), result: explanationSchema },
  openBrowser: { params: noParams, result: nothing },
  stop: { params: noParams, result: nothing },
};

/** The worker adds this for the popup and the panel, whose ports do not tell their window. */
export const screenHostContract = {
  ...ownerHostContract,
  inWindow: { params: z.object({ id: z.int() }), result: nothing },
};

export const ownerContract = {
  stateChanged: { params: ownerStateSchema, result: nothing },
};

/** The host's side of one popup or console. */
export interface OwnerConnection {
  handlers: Handlers<typeof ownerHostContract>;
  leave(): void;
}
