import * as z from 'zod';
import { Failure } from '../../protocol/errors.ts';
import type { Effect } from '../policy/effects.ts';
import type { Context } from './tool.ts';

export const dryRun = z.boolean().optional();

/** What the gate would say to these effects. */
export function rehearse(effects: Effect[], { judge, session }: Context): string[] {
  const { decision, findings } = judge.decide(session, effects);
  const reasons = [...new Set(findings.filter((found) => found.decision === decision).map(({ reason }) => reason))];
  if (decision === 'deny') throw new Failure('denied', `This would not be allowed. ${reasons.join(' ')}`);
  const asking = decision === 'ask' ? [`It would need the owner's approval. ${reasons.join(' ')}`] : [];
  return ['Dry run: nothing was changed.', ...asking];
}
