import type { JSX } from 'preact';
import type { Answer, ApprovalView, OwnerState, ownerContract, ownerHostContract } from '../../protocol/owner.ts';
import type { Peer } from '../../protocol/rpc.ts';
import { visible } from '../../protocol/text.ts';

type Host = Peer<typeof ownerHostContract, typeof ownerContract>;

function Approval({ approval, host }: { approval: ApprovalView; host: Host }): JSX.Element {
  const choice = (label: string, chosen: Answer['choice']): JSX.Element => (
    <button type="button" onClick={() => host.tell('answer', { id: approval.id, choice: chosen })}>
      {label}
    </button>
  );
  return (
    <article>
      <h3>
        <bdi>{approval.client}</bdi> asks ({approval.risk} risk)
      </h3>
      {approval.effects.map(({ what, where, detail }) => (
        <div key={what + where + detail}>
          {what}
          <pre>{visible([where, detail].filter(Boolean).join('\n'))}</pre>
        </div>
      ))}
      <p>{approval.reasons.join(' ')}</p>
      {choice('Deny', 'deny')}
      {choice('Allow once', 'once')}
      {approval.offers.map(choice)}
    </article>
  );
}

export function App({ state, host }: { state: OwnerState; host: Host }): JSX.Element {
  const { paused, approvals, sites, widening, configProblem } = state;
  return (
    <main>
      <h1>Chaperone</h1>
      <button type="button" onClick={() => host.tell('setPaused', { paused: !paused })}>
        {paused ? 'Resume agents' : 'Pause all agents'}
      </button>
      {configProblem && <p role="alert">{configProblem}</p>}
      <h2>Approvals</h2>
      {approvals.map((approval) => (
        <Approval key={approval.id} approval={approval} host={host} />
      ))}
      {widening && (
        <article>
          <h3>The config was changed to allow more</h3>
          <pre>{visible(widening.changes.join('\n'))}</pre>
          <button type="button" onClick={() => host.tell('settleWidening', { id: widening.id, accept: false })}>
            Reject changes
          </button>
          <button type="button" onClick={() => host.tell('settleWidening', { id: widening.id, accept: true })}>
            Accept changes
          </button>
        </article>
      )}
      <h2>Sites</h2>
      <ul>
        {Object.entries(sites).map(([site, standing]) => (
          <li key={site}>
            {site} ({standing}){' '}
            <button type="button" onClick={() => host.tell('setSite', { site, standing: null })}>
              Remove
            </button>
          </li>
        ))}
      </ul>
    </main>
  );
}
