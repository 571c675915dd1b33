// The history as one page that loads nothing and runs nothing.
import { type ComponentChildren, h } from 'preact';
import { renderToString } from 'preact-render-to-string';
import {
  type AgentHistory,
  counted,
  type FileChange,
  fileText,
  gapsAdvice,
  gapsTitle,
  groupSchema,
  groupTitles,
  type History,
  type Row,
  type Rows,
  readsText,
  type Sentence,
} from '../../../protocol/history.ts';
import { visible, visibleLine } from '../../../protocol/text.ts';
import { localTime } from './text.ts';

/** The diff of one file in one change, where there is one. */
export type DiffOf = (checkpoint: string, path: string) => string | undefined;

const style = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; color: light-dark(#1a1d21, #e9ecf0); background: light-dark(#f4f5f7, #16191d) }
main { max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin: 0; font-size: 1.5rem; color: light-dark(#0b6b5d, #5fd4bf) }
h2 { margin: 0; font-size: 1.1rem }
section { margin: 1rem 0; padding: 1rem 1.25rem; background: light-dark(#fff, #21252b); border: 1px solid light-dark(#dcdfe4, #363c45); border-radius: 10px }
summary { min-height: 24px; cursor: pointer }
.group { margin-top: .75rem }
.group > summary { font-weight: 600 }
ul { margin: .25rem 0; padding: 0; list-style: none }
li { display: grid; grid-template-columns: 8.5rem minmax(0, 1fr); padding: .35rem 0; border-top: 1px solid light-dark(#dcdfe4, #363c45); overflow: clip }
time, .note { color: light-dark(#565e69, #a9b2be); font-size: .85rem; line-height: 1.75; font-variant-numeric: tabular-nums }
p { margin: .25rem 0 }
.flag { color: light-dark(#8a4b00, #f4b860) }
bdi, pre { background: light-dark(#f0ebfa, #322b45); border-radius: 4px; overflow-wrap: anywhere }
bdi { padding: 0 3px; direction: ltr }
.code, pre { font: .85rem/1.5 ui-monospace, monospace }
pre { margin: .25rem 0; padding: .4rem .6rem; white-space: pre-wrap }
ins, del { text-decoration: none; color: light-dark(#0b6b5d, #5fd4bf) }
del { color: light-dark(#b3261e, #ff9b93) }
`;

const said = (sentence: Sentence): ComponentChildren[] =>
  sentence.map((part) => {
    if (typeof part === 'string') return part;
    const text = visibleLine(part.theirs);
    return h('bdi', { class: part.as }, part.as === 'name' ? `"${text}"` : text);
  });

const filesInView = 8;
const diffTags: Record<string, string> = { '+': 'ins', '-': 'del' };

function filesOf({ checkpoint, files, more, state }: FileChange, diffOf: DiffOf): ComponentChildren[] {
  const listed = files.map((file) => {
    const [name, diff] = [said([...fileText(file), file.undone ? ' (undone)' : '']), diffOf(checkpoint, file.path)];
    if (!diff) return h('div', {}, name);
    const lines = visible(diff).split('\n');
    const marked = lines.map((line) => h(diffTags[line.charAt(0)] ?? 'span', {}, `${line}\n`));
    return h('details', {}, h('summary', {}, name), h('pre', {}, marked));
  });
  const notes = [more > 0 && `and ${more} more`, state === 'undone' && 'This was undone.'];
  const rest = listed.slice(filesInView);
  const folded = rest.length > 0 && h('details', {}, h('summary', {}, counted(rest.length, 'more file')), rest);
  return [listed.slice(0, filesInView), folded, notes.map((note) => note && h('div', { class: 'note' }, note))];
}

const linesInView = 20;

function quoted(text: string): ComponentChildren {
  const [whole, lines] = [h('pre', {}, visible(text)), text.split('\n').length];
  return lines > linesInView ? h('details', {}, h('summary', {}, `${lines} lines`), whole) : whole;
}

const entry = (
  { time, sentence, note, cause, detail, followUps = [], changes = [] }: Row,
  diffOf: DiffOf,
): ComponentChildren =>
  h(
    'li',
    {},
    h('time', { dateTime: time }, localTime(time)),
    h(
      'div',
      {},
      cause && h('div', {}, said(cause)),
      said(sentence),
      note && h('span', { class: 'flag' }, ` (${visibleLine(note)})`),
      detail && quoted(detail),
      followUps.map((next) => h('div', { class: 'note' }, said(next))),
      changes.map((change) => filesOf(change, diffOf)),
    ),
  );

const group = (title: string, { total, rows }: Rows, open: boolean, diffOf: DiffOf): ComponentChildren =>
  total > 0 &&
  h(
    'details',
    { class: 'group', open },
    h('summary', {}, `${title} (${total})`),
    total > rows.length && h('p', { class: 'note' }, `${total - rows.length} earlier ones are only in the audit log.`),
    h(
      'ul',
      {},
      rows.map((row) => entry(row, diffOf)),
    ),
  );

const agent = ({ id, name, first, last, groups, reads }: AgentHistory, diffOf: DiffOf): ComponentChildren =>
  h(
    'section',
    {},
    h('h2', {}, h('bdi', {}, visibleLine(name)), id !== name && ` #${visibleLine(id)}`),
    h(
      'p',
      { class: 'note' },
      [`${localTime(first)} to ${localTime(last)}`, readsText(reads)].filter(Boolean).join(' · '),
    ),
    groupSchema.options.map((name) => group(groupTitles[name], groups[name], name !== 'actions', diffOf)),
  );

export function historyPage({ since, agents, owner, gaps }: History, diffOf: DiffOf): string {
  const title = 'What your agents did';
  const head = h(
    'head',
    {},
    h('meta', { charset: 'utf-8' }),
    h('meta', { 'http-equiv': 'Content-Security-Policy', content: "default-src 'none'; style-src 'unsafe-inline'" }),
    h('meta', { name: 'viewport', content: 'width=device-width' }),
    h('title', {}, title),
    h('style', { dangerouslySetInnerHTML: { __html: style } }),
  );
  const main = h(
    'main',
    {},
    h('h1', {}, title),
    h('p', { class: 'note' }, `Since ${localTime(since)}. Tinted text comes from an agent or a page.`),
    gaps.total > 0 && h('section', {}, group(gapsTitle, gaps, true, diffOf), h('p', { class: 'flag' }, gapsAdvice)),
    agents.length + gaps.total === 0 && h('section', {}, 'No agent did anything in this time.'),
    agents.map((each) => agent(each, diffOf)),
    owner.total > 0 && h('section', {}, group('What you did', owner, false, diffOf)),
  );
  return `<!doctype html>\n${renderToString(h('html', { lang: 'en' }, head, h('body', {}, main)))}\n`;
}
