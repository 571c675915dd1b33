import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { counted } from '../../protocol/history.ts';
import {
  type ApprovalView,
  type Duration,
  durationSchema,
  durations,
  levelNote,
  type ShownEffect,
} from '../../protocol/owner.ts';
import { levelMeanings } from '../../protocol/schemas.ts';
import { visibleLine } from '../../protocol/text.ts';
import { CarefulButton } from './buttons.tsx';
import { type Act, Quote, Theirs } from './parts.tsx';

/** Each offer with its number, those of a level from the narrowest to the widest. */
function inOrder(offers: string[]): [number, string][] {
  const rank = (offer: string): number => Object.values(levelMeanings).indexOf(levelNote(offer) ?? '');
  return [...offers.entries()].sort(([, a], [, b]) => rank(a) - rank(b));
}

function TimeLeft({ until }: { until: number }): JSX.Element {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.round((until - now) / 1000));
  return <span class="left">{`${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')} left`}</span>;
}

function Effect({ effect: { lead, what, where, detail, folded, format } }: { effect: ShownEffect }): JSX.Element {
  return (
    <div class="effect">
      {lead && <Quote text={lead} format="text" caption="" />}
      <p>
        <strong>{what}</strong> <Theirs text={where} />
      </p>
      {detail && <Quote text={detail} format={format} />}
      {folded && (
        <details>
          <summary>The rest of the request, {counted(folded.split('\n').length, 'line')}</summary>
          <Quote text={folded} caption="" />
        </details>
      )}
    </div>
  );
}

export function Approval({ approval, act }: { approval: ApprovalView; act: Act }): JSX.Element {
  const { id, client, risk, effects, reasons, offers, expiresAt } = approval;
  const [duration, setDuration] = useState<Duration>('connection');
  return (
    <article class={`card request ${risk}`}>
      <h3>
        <span>
          <Theirs text={client} /> asks
        </span>
        <span class="chip">{risk} risk</span>
      </h3>
      {effects.map((effect) => (
        <Effect key={JSON.stringify(effect)} effect={effect} />
      ))}
      <p class="note">
        {visibleLine(reasons.join(' '))} <TimeLeft until={expiresAt} />
      </p>
      <div class="buttons">
        <CarefulButton onClick={() => act('answer', { id, choice: 'deny' })}>Deny</CarefulButton>
        <CarefulButton kind="primary" onClick={() => act('answer', { id, choice: 'once' })}>
          Allow once
        </CarefulButton>
      </div>
      {offers.length > 0 && (
        <div class="offers">
          <label>
            Or stop asking{' '}
            <select
              value={duration}
              onChange={({ currentTarget }) => setDuration(durationSchema.parse(currentTarget.value))}
            >
              {durationSchema.options.map((option) => (
                <option key={option} value={option}>
                  {durations[option]}
                </option>
              ))}
            </select>
          </label>
          {inOrder(offers).map(([choice, offer]) => (
            <CarefulButton key={offer} onClick={() => act('answer', { id, choice, duration })}>
              {visibleLine(offer)}
              {levelNote(offer) && <span class="note block">{levelNote(offer)}</span>}
            </CarefulButton>
          ))}
        </div>
      )}
    </article>
  );
}
