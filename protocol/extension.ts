// Native messaging between the host and the extension's worker.
import * as z from 'zod';
import { driverContract, driverHostContract } from './driver.ts';
import { fenceSchema } from './fence.ts';
import { ownerContract, ownerHostContract } from './owner.ts';
import { noParams, nothing, tabIdSchema } from './schemas.ts';

export const extensionContract = {
  ...driverContract,
  ...ownerContract,
  /** The tab that a tab was opened from, for those that DevTools reports without an opener. */
  openerOf: { params: z.object({ tab: tabIdSchema }), result: tabIdSchema.nullable() },
  setFence: { params: fenceSchema, result: nothing },
  /** Lets go of a tab that the owner has taken, which ends the calls in flight on it. */
  release: { params: z.object({ tab: tabIdSchema }), result: nothing },
  /** Told to a browser that has windows, with whether the desktop keeps those of agents from taking the keyboard. */
  spareFocus: { params: z.object({ keptInBackground: z.boolean() }), result: nothing },
  /** The windows that have a tab strip, oldest first. */
  listWindows: { params: noParams, result: z.array(z.object({ id: z.number(), tabs: z.array(tabIdSchema) })) },
  /** Gives the tab a window of its own if one of `owners` is in front of it, and says whether it did. */
  moveFromBehind: { params: z.object({ tab: tabIdSchema, owners: z.array(tabIdSchema) }), result: z.boolean() },
  /** Opens a blank window behind all others, and gives its tab. */
  openWindow: { params: noParams, result: tabIdSchema },
  ping: { params: noParams, result: nothing },
  /** The tab is about to be closed. If its window shows the panel, another tab is to keep that window open. */
  keepPanel: { params: z.object({ tab: tabIdSchema }), result: nothing },
};

export const extensionHostContract = {
  ...ownerHostContract,
  ...driverHostContract,
  /** The window is about to be given the keyboard for the owner. */
  enterWindow: { params: z.object({ window: z.number() }), result: nothing },
};
