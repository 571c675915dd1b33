import { Failure } from '../protocol/errors.ts';
import type { GrantBook } from './approvals/grant-book.ts';
import { conceal } from './audit/conceal.ts';
import type { AuditLog } from './audit/log.ts';
import type { Entry } from './audit/record.ts';
import { decide, type Verdict } from './policy/decide.ts';
import type { Effect } from './policy/effects.ts';
import type { Session } from './sessions.ts';

export const pausedFailure = (): Failure => new Failure('paused', 'The owner has paused all agents. Try again later.');

/** How a verdict stands in the audit log. */
export function verdictEntry({ decision, rule, risk }: Verdict): Partial<Entry> {
  return { decision, rule, risk, flagged: (decision === 'allow' && risk === 'high') || undefined };
}

/** Puts the pure policy together with the state of the moment, for the gate and for the guards on the network. */
export class Judge {
  readonly #grants: GrantBook;
  readonly #audit: AuditLog;
  readonly #visiting: (session: Session) => string[];

  constructor(grants: GrantBook, audit: AuditLog, visiting: (session: Session) => string[]) {
    this.#grants = grants;
    this.#audit = audit;
    this.#visiting = visiting;
  }

  /** Without a session, it judges a tab that nobody is known to hold. Throws while the config cannot be used. */
  decide(session: Session | undefined, effects: readonly Effect[]): Verdict {
    const visiting = session ? this.#visiting(session) : [];
    return decide(effects, { config: this.#grants.configFor(session), ...session?.options, visiting });
  }

  /** Logs a decision on something that a page or a command did by itself. */
  record(session: Session | undefined, source: string, verdict: Verdict, outcome: string, approver?: string): void {
    const effects = [...new Set(verdict.findings.map(({ effect }) => effect))].map((effect) => conceal(effect, []));
    this.#audit.append({
      client: session?.label ?? 'browser',
      tool: source,
      effects,
      ...verdictEntry(verdict),
      approver,
      outcome,
    });
  }
}
