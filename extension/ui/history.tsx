import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import {
  type AgentHistory,
  gapsAdvice,
  gapsTitle,
  groupSchema,
  groupTitles,
  type History,
  type Row,
  type Rows,
  readsText,
  type Sentence,
} from '../../protocol/history.ts';
import { Button } from './buttons.tsx';
import { ChangedFiles } from './changed-files.tsx';
import { type Act, Quote, Said, Section, type SectionProps, Theirs, When } from './parts.tsx';

const spans = { 'The last hour': 1, 'The last day': 24, 'The last week': 168, 'The last year': 8760 };
const refreshMs = 500;
/** Of each group. Few are fetched at first, since that is done again after each record. */
const rowCounts = { first: 25, most: 200 };

interface Shared {
  act: Act;
  fetchMore(): void;
}

/** The panel is narrow, so a path in a workspace starts at that workspace's name. */
function shortened(sentence: Sentence, workspace = ''): Sentence {
  const above = workspace.slice(0, workspace.lastIndexOf('/') + 1);
  return sentence.map((part) =>
    typeof part !== 'string' && part.as === 'place' && part.theirs.startsWith(above)
      ? { ...part, theirs: part.theirs.slice(above.length) }
      : part,
  );
}

function Entry({ row, act }: { row: Row; act: Act }): JSX.Element {
  const { time, sentence, note, cause, detail, followUps = [], changes = [] } = row;
  return (
    <li class="entry">
      <When time={time} />
      <div>
        {cause && (
          <div>
            <Said sentence={cause} />
          </div>
        )}
        <Said sentence={shortened(sentence, changes[0]?.workspace)} /> {note && <span class="flag block">{note}</span>}
        {detail && <Quote text={detail} caption="" />}
        {followUps.map((next, index) => (
          <div key={index} class="note block">
            <Said sentence={next} />
          </div>
        ))}
        {changes.map((change) => (
          <ChangedFiles key={change.checkpoint} change={change} act={act} />
        ))}
      </div>
    </li>
  );
}

function Entries({
  title,
  of,
  open,
  act,
  fetchMore,
}: { title: string; of: Rows; open: boolean } & Shared): JSX.Element | null {
  const [shown, setShown] = useState(rowCounts.first);
  const { total, rows } = of;
  if (total === 0) return null;
  const showMore = (): void => {
    setShown(rowCounts.most);
    fetchMore();
  };
  return (
    <details open={open} class="group">
      <summary>
        {title} <span class="chip">{total}</span>
      </summary>
      <ul>
        {rows
          .slice(-shown)
          .toReversed()
          .map((row) => (
            <Entry key={row.seq} row={row} act={act} />
          ))}
      </ul>
      {shown < Math.min(total, rowCounts.most) ? (
        <Button kind="link" onClick={showMore}>
          Show earlier ones
        </Button>
      ) : (
        total > shown && <p class="note">{total - shown} earlier ones are in chaperone report --html.</p>
      )}
    </details>
  );
}

function Agent({ agent, isHere, ...shared }: { agent: AgentHistory; isHere: boolean } & Shared): JSX.Element {
  const { id, name, first, last, groups, reads } = agent;
  const isQuiet = groups.sent.total + groups.changed.total === 0;
  return (
    <article class="card">
      <h3>
        <span class="cut">
          <Theirs text={name} /> {id !== name && <span class="note">#{id}</span>}
        </span>
        <span class="chip">
          <When time={first} /> to {isHere ? 'now' : <When time={last} />}
        </span>
      </h3>
      {groupSchema.options.map((group) => (
        <Entries
          key={group}
          title={groupTitles[group]}
          of={groups[group]}
          open={group !== 'actions' || isQuiet}
          {...shared}
        />
      ))}
      {readsText(reads) && <p class="note">{readsText(reads)}</p>}
    </article>
  );
}

export function HistoryView({ state, act }: SectionProps): JSX.Element {
  const [hours, setHours] = useState(24);
  const [rows, setRows] = useState(rowCounts.first);
  const shared = { act, fetchMore: () => setRows(rowCounts.most) };
  const [history, setHistory] = useState<History>();
  const [failure, setFailure] = useState<string>();
  const askedAt = useRef(0);
  useEffect(() => {
    const ask = async (): Promise<void> => {
      askedAt.current = Date.now();
      const found = await act('history', { hours, rows }, setFailure);
      if (!found) return;
      setHistory(found);
      setFailure(undefined);
    };
    const timer = setTimeout(ask, Math.max(0, askedAt.current + refreshMs - Date.now()));
    return () => clearTimeout(timer);
  }, [hours, rows, state.auditSeq]);
  return (
    <Section title="History">
      <select
        aria-label="Time span"
        value={hours}
        onChange={({ currentTarget }) => setHours(Number(currentTarget.value))}
      >
        {Object.entries(spans).map(([label, value]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      {failure && <p role="alert">{failure}</p>}
      {!history && !failure && <p class="empty">Reading the log…</p>}
      {history && history.gaps.total > 0 && (
        <article class="card request high">
          <Entries title={gapsTitle} of={history.gaps} open {...shared} />
          <p class="flag">{gapsAdvice}</p>
        </article>
      )}
      {history?.agents.length === 0 && history.gaps.total === 0 && (
        <p class="empty">No agent did anything in this time.</p>
      )}
      {history?.agents.map((agent) => (
        <Agent key={agent.id} agent={agent} isHere={state.agents.some(({ id }) => id === agent.id)} {...shared} />
      ))}
      {history && <Entries title="What you did" of={history.owner} open={false} {...shared} />}
    </Section>
  );
}
