// Many apps send more than one request for one press, as Gitea does to redirect. The owner sees them as one row.
import * as z from 'zod';
import { webOrigin } from '../../../protocol/text.ts';
import type { Entry } from '../../kernel/audit/record.ts';
import { type PageRequest, pageRequestSchema } from '../../policy/page-request.ts';

const maxFollowUps = 3;

const effectsSchema = z.tuple([pageRequestSchema]);
const sentBy = (entry: Entry | undefined): PageRequest | undefined =>
  entry?.outcome === 'ok' ? effectsSchema.safeParse(entry.effects).data?.[0] : undefined;

/**
 * Whether `next` only goes on with the requests that the same input has caused. One that carries a field, was asked
 * about, goes to another site or repeats an earlier one has a row of its own.
 */
export function isFollowUp(next: Entry | undefined, earlier: (Entry | undefined)[]): boolean {
  if (earlier.length > maxFollowUps || next?.decision !== 'allow' || next.risk !== 'low') return false;
  const { method, url = '', action, shape } = sentBy(next) ?? {};
  if (method !== 'POST' || !action?.control || action.changed.length > 0) return false;
  const isBefore = (request: PageRequest | undefined): boolean =>
    request !== undefined &&
    request.action?.control === action.control &&
    webOrigin(request.url) === webOrigin(url) &&
    request.shape?.path !== shape?.path;
  return earlier.map(sentBy).every(isBefore);
}
