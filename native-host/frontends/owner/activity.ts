import type { OwnerState } from '../../../protocol/owner.ts';
import { clip } from '../../../protocol/text.ts';
import type { Entry, Head } from '../../kernel/audit/record.ts';
import type { Session } from '../../kernel/sessions.ts';
import { effectSchema, ruleFor } from '../../policy/effects.ts';
import { isFollowUp } from '../history/follow-ups.ts';
import { word } from '../history/sentences.ts';

const kept = 4;

/** Whether `entry` ends what an earlier call left waiting: the call itself, or a request that it caused. */
function settles(entry: Entry, call: Entry): boolean {
  if (call.intent === undefined) return entry.tool === 'approval.end' && call.approval === entry.approval;
  return call.outcome === 'approval_pending' && entry.tool === 'page.request' && entry.decision === 'ask';
}

/** Each agent's latest calls, as the audit log has them, and so without secrets. */
export class Activity {
  readonly #recent = new WeakMap<Session, (Entry & Head)[]>();

  note(session: Session, entry: Entry & Head): void {
    const [latest] = this.#recent.get(session) ?? [];
    if (entry.tool === 'files.change' || (entry.tool === 'page.request' && isFollowUp(entry, [latest]))) return;
    const earlier = (this.#recent.get(session) ?? [])
      .filter(({ seq }) => seq !== entry.intent)
      .map((call) => (settles(entry, call) ? { ...call, outcome: entry.outcome } : call));
    const others = earlier.filter(({ approval }) => !approval || approval !== entry.approval);
    this.#recent.set(session, entry.tool === 'approval.end' ? earlier : [entry, ...others].slice(0, kept));
  }

  of(session: Session): OwnerState['agents'][number]['activity'] {
    return (this.#recent.get(session) ?? []).map((entry) => {
      const { seq, tool, outcome, effects } = entry;
      const { sentence, note } = word(entry);
      const effect = effectSchema.safeParse(effects?.at(-1)).data;
      return {
        seq,
        tool,
        outcome,
        sentence,
        note: outcome === 'started' ? 'under way' : note,
        where: effect ? clip(ruleFor(effect.kind).describe(effect).where, 120) : '',
      };
    });
  }
}
