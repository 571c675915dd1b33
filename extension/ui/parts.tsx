// The pieces that every section of the popup and the panel is made of.
import type { ComponentChildren, JSX } from 'preact';
import type { Sentence } from '../../protocol/history.ts';
import type { OwnerState, ownerHostContract, ShownEffect } from '../../protocol/owner.ts';
import type { Params, Result } from '../../protocol/rpc.ts';
import { visible, visibleLine } from '../../protocol/text.ts';

type Host = typeof ownerHostContract;

/** Asks the host. A failure goes to `failed`, by default the top of the screen, and the result is then undefined. */
export type Act = <M extends keyof Host>(
  method: M,
  params: Params<Host, M>,
  failed?: (message: string) => void,
) => Promise<Result<Host, M> | undefined>;

export interface SectionProps {
  state: OwnerState;
  act: Act;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** A name, address or path that came from an agent or a page. Chaperone's own words never look like this. */
export const Theirs = ({ text }: { text: string }): JSX.Element => <bdi class="theirs">{visibleLine(text)}</bdi>;

export const Said = ({ sentence }: { sentence: Sentence }): JSX.Element => (
  <>
    {sentence.map((part) => {
      if (typeof part === 'string') return part;
      const text = visibleLine(part.theirs);
      return <bdi class={part.as === 'code' ? 'theirs code' : 'theirs'}>{part.as === 'name' ? `"${text}"` : text}</bdi>;
    })}
  </>
);

const diffClasses: Record<string, string> = { '+': 'added', '-': 'removed' };

interface QuoteProps {
  text: string;
  format?: ShownEffect['format'];
  /** An empty one leaves only the count of lines, where there are many. */
  caption?: string;
}

/** A longer text from an agent or a page, whole and in a frame of its own. */
export function Quote({ text, format, caption = 'From the agent or the page' }: QuoteProps): JSX.Element {
  const lines = visible(text).split('\n');
  const said = [caption, lines.length > 8 && `${lines.length} lines`].filter(Boolean).join(', ');
  return (
    <figure class="quote">
      {said && <figcaption>{said}</figcaption>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a pane that scrolls must be reachable by keyboard */}
      <pre tabIndex={0} class={format}>
        {format === 'diff'
          ? lines.map((line) => <span class={diffClasses[line.charAt(0)]}>{`${line}\n`}</span>)
          : lines.join('\n')}
      </pre>
    </figure>
  );
}

const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
/** Made at first use, and once, since making one is slow. */
let formats: Record<'today' | 'earlier', Intl.DateTimeFormat> | undefined;

/** The time of day, with the date if that is not today. */
export function When({ time }: { time: string | number }): JSX.Element {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  formats ??= {
    today: new Intl.DateTimeFormat([], clock),
    earlier: new Intl.DateTimeFormat([], { month: 'short', day: 'numeric', ...clock }),
  };
  return <time dateTime={date.toISOString()}>{formats[isToday ? 'today' : 'earlier'].format(date)}</time>;
}
