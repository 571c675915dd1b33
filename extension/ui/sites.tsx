import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { SiteLevel } from '../../protocol/owner.ts';
import { levelMeanings, type Standing, standingSchema } from '../../protocol/schemas.ts';
import { visibleLine } from '../../protocol/text.ts';
import { Button, CarefulButton } from './buttons.tsx';
import { Section, type SectionProps } from './parts.tsx';

function Level({ label, value, set }: { label: string; value: Standing; set(level: Standing): unknown }): JSX.Element {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => set(standingSchema.parse(currentTarget.value))}
    >
      {standingSchema.options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

function AddSite({ act }: Pick<SectionProps, 'act'>): JSX.Element {
  const [typed, setTyped] = useState('');
  const [standing, setStanding] = useState<Standing>('read');
  const [problem, setProblem] = useState<string>();
  const add = async (event: Event): Promise<void> => {
    event.preventDefault();
    setProblem(undefined);
    if (await act('addSite', { site: typed, standing }, setProblem)) setTyped('');
  };
  return (
    <form onSubmit={add}>
      <div class="row">
        <input
          aria-label="Site to add"
          aria-invalid={Boolean(problem)}
          placeholder="example.com"
          required
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
        <Level label="Level of the site to add" value={standing} set={setStanding} />
        <button type="submit">Add</button>
      </div>
      {problem && (
        <p role="alert" class="removed">
          {visibleLine(problem)}
        </p>
      )}
    </form>
  );
}

const rank = (standing: Standing): number => standingSchema.options.indexOf(standing);

/** A higher level takes a press of its own: a list that has the focus also changes at a key that was meant to scroll. */
function Site({
  entry: { site, level, lasts, listed },
  act,
}: { entry: SiteLevel } & Pick<SectionProps, 'act'>): JSX.Element {
  const [wanted, setWanted] = useState<Standing>();
  const raised = wanted && rank(wanted) > rank(level) ? wanted : undefined;
  const set = (standing: Standing | null): unknown => {
    setWanted(undefined);
    return act('setSite', { site, standing });
  };
  const choose = (standing: Standing): unknown => {
    if (rank(standing) < rank(level)) return set(standing);
    return setWanted(standing === level ? undefined : standing);
  };
  return (
    <li>
      <div class="row">
        <span>
          {site === '*' ? 'Every public site' : site.replace('https://', '')}
          {lasts && <span class="flag block">{`${level} ${lasts}, then ${listed ?? 'not listed'}`}</span>}
        </span>
        <Level label={`Level of ${site}`} value={raised ?? level} set={choose} />
        <CarefulButton kind="quiet" label={`Remove ${site}`} onClick={() => set(null)}>
          Remove
        </CarefulButton>
      </div>
      {raised && (
        <div key={raised}>
          <p role="status" class="flag">{`It is still at ${level}. At ${raised}: ${levelMeanings[raised]}`}</p>
          <div class="buttons">
            <Button onClick={() => setWanted(undefined)}>Cancel</Button>
            <CarefulButton kind="primary" onClick={() => set(raised)}>
              Raise to {raised}
            </CarefulButton>
          </div>
        </div>
      )}
    </li>
  );
}

export function Sites({ state: { siteLevels }, act }: SectionProps): JSX.Element {
  return (
    <Section title="Sites">
      <AddSite act={act} />
      {siteLevels.length === 0 && <p class="empty">No site is listed, so each one asks.</p>}
      <ul class="list">
        {siteLevels
          .toSorted((a, b) => a.site.localeCompare(b.site))
          .map((entry) => (
            <Site key={entry.site} entry={entry} act={act} />
          ))}
      </ul>
      <dl class="levels">
        {standingSchema.options.map((level) => (
          <div key={level}>
            <dt>{level}</dt>
            <dd>{levelMeanings[level]}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
