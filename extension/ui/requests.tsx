// All that waits for the owner.
import type { JSX } from 'preact';
import { type ApprovalView, waitingCount } from '../../protocol/owner.ts';
import { parseUrl } from '../../protocol/text.ts';
import { Approval } from './approvals.tsx';
import { CarefulButton } from './buttons.tsx';
import { Section, type SectionProps, Theirs } from './parts.tsx';
import { Quarantine } from './quarantine.tsx';
import { HelpRequests } from './tabs.tsx';

/** One agent's requests of one kind at one site make a group, so that a flood cannot bury the others. */
function groupsOf(approvals: ApprovalView[]): [string, ApprovalView[]][] {
  const groups = new Map<string, ApprovalView[]>();
  for (const approval of approvals) {
    const address = approval.effects[0]?.where.replace(/^[A-Z]+ /, '') ?? '';
    const key = JSON.stringify([approval.client, approval.reasons, parseUrl(address)?.host]);
    groups.set(key, [...(groups.get(key) ?? []), approval]);
  }
  return [...groups];
}

function Widening({ state: { widening }, act }: SectionProps): JSX.Element | null {
  if (!widening) return null;
  const { id, changes } = widening;
  return (
    <article class="card request high" key={id}>
      <h3>The config was changed to allow more</h3>
      <ul class="changes">
        {changes.map((change) => (
          <li key={change}>
            <Theirs text={change} />
          </li>
        ))}
      </ul>
      <div class="buttons">
        <CarefulButton onClick={() => act('settleWidening', { id, accept: false })}>Reject changes</CarefulButton>
        <CarefulButton kind="primary" onClick={() => act('settleWidening', { id, accept: true })}>
          Accept changes
        </CarefulButton>
      </div>
    </article>
  );
}

/** If `grouped`, only the first request of each group is spelled out. */
export function Requests({ grouped = false, ...props }: SectionProps & { grouped?: boolean }): JSX.Element {
  const { state, act } = props;
  const deny = (all: ApprovalView[]): unknown => all.map(({ id }) => act('answer', { id, choice: 'deny' }));
  return (
    <Section title="Requests">
      {waitingCount(state) === 0 && <p class="empty">Nothing waits for you.</p>}
      {groupsOf(state.approvals).map(([key, group]) => (
        <div key={key}>
          {group.slice(0, 1).map((approval) => (
            <Approval key={approval.id} approval={approval} act={act} />
          ))}
          {group.length > 1 && (
            <p class="row">
              <span class="note">{group.length - 1} more like this</span>
              <CarefulButton onClick={() => deny(group)}>Deny all {group.length}</CarefulButton>
            </p>
          )}
          {!grouped && group.slice(1).map((approval) => <Approval key={approval.id} approval={approval} act={act} />)}
        </div>
      ))}
      <Widening {...props} />
      <HelpRequests {...props} />
      <Quarantine {...props} />
    </Section>
  );
}

export const AllRequests = (props: SectionProps): JSX.Element => <Requests {...props} />;

/** Only the oldest request, so that the agents stay in view. */
export function NextRequest({ state, act }: SectionProps): JSX.Element | null {
  const [first] = state.approvals;
  const others = waitingCount(state) - 1;
  if (!first) return others < 0 ? null : <Requests state={state} act={act} />;
  return (
    <Section title="Next request">
      <Approval key={first.id} approval={first} act={act} />
      {others > 0 && <p class="note">and {others} more under Requests</p>}
    </Section>
  );
}
