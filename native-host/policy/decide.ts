import { type Profile, profileSchema, type Risk, riskSchema } from '../../protocol/schemas.ts';
import { type Effect, ruleFor } from './effects.ts';
import { stricter } from './narrow.ts';
import { type Decision, type Finding, forbidden, type Situation } from './rule.ts';

export const profiles: Record<Profile, Record<Risk, Decision>> = {
  safe: { low: 'allow', moderate: 'allow', high: 'deny', critical: 'deny' },
  balanced: { low: 'allow', moderate: 'allow', high: 'ask', critical: 'ask' },
  trusted: { low: 'allow', moderate: 'allow', high: 'allow', critical: 'ask' },
};
const strictestFirst: Decision[] = ['deny', 'ask', 'allow'];

export interface Judged extends Finding {
  decision: Decision;
  effect: Effect;
}

export interface Verdict {
  decision: Decision;
  /** The rule that decided. */
  rule: string;
  risk: Risk;
  /** Strictest first, then riskiest. */
  findings: Judged[];
}

export const profileOf = ({ config, policy }: Situation): Profile =>
  stricter(profileSchema.options, config.policyProfile, policy ?? config.policyProfile);

function assess(effect: Effect, situation: Situation): Finding[] {
  const rule = ruleFor(effect.kind);
  if (rule.changes && situation.readOnly) return [forbidden('client.read-only', 'This connection is read-only.')];
  return rule.assess(effect, situation);
}

/** The strictest finding wins. */
export function decide(effects: readonly Effect[], situation: Situation): Verdict {
  const byRisk = profiles[profileOf(situation)];
  const findings = effects
    .flatMap((effect) =>
      assess(effect, situation).map((finding) => ({
        ...finding,
        effect,
        decision: stricter(strictestFirst, byRisk[finding.risk], finding.floor ?? 'allow'),
      })),
    )
    .sort(
      (a, b) =>
        strictestFirst.indexOf(a.decision) - strictestFirst.indexOf(b.decision) ||
        riskSchema.options.indexOf(b.risk) - riskSchema.options.indexOf(a.risk),
    );
  const { decision = 'allow', rule = 'no-effect', risk = 'low' } = findings[0] ?? {};
  return { decision, rule, risk, findings };
}
