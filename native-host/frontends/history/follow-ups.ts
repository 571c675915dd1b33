// Many apps send more than one request for one press, as Gitea does to redirect. History shows them as one row.
import * as z from 'zod';
import { webOrigin } from '../../../protocol/text.ts';
import { type Outline, recordOf } from '../../kernel/audit/outline.ts';
import { type PageRequest, pageRequestSchema } from '../../policy/page-request.ts';

const maxFollowUps = 3;

const effectsSchema = z.tuple([pageRequestSchema]);
const requestOf = (outline: Outline): PageRequest | undefined =>
  effectsSchema.safeParse(recordOf(outline)?.effects).data?.[0];

/**
 * Whether `next` only goes on with the requests that the same input has caused. One that carries a field, was asked
 * about, goes to another site or repeats an earlier one has a row of its own.
 */
export function isFollowUp(next: Outline, earlier: Outline[]): boolean {
  if (earlier.length > maxFollowUps || next.approver || next.isAsked || recordOf(next)?.risk !== 'low') return false;
  const { method, url = '', action, shape } = requestOf(next) ?? {};
  if (method !== 'POST' || !action?.control || action.changed.length > 0) return false;
  return earlier
    .map(requestOf)
    .every(
      (request) =>
        request?.action?.control === action.control &&
        webOrigin(request?.url ?? '') === webOrigin(url) &&
        request?.shape?.path !== shape?.path,
    );
}
