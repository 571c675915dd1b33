// The history as lines for a terminal.
import {
  fileText,
  gapsAdvice,
  gapsTitle,
  groupSchema,
  groupTitles,
  type History,
  type Row,
  type Rows,
  readsText,
  sentenceText,
} from '../../../protocol/history.ts';
import { clip, visibleLine } from '../../../protocol/text.ts';

export const shown = { rows: 40, detailLines: 6, files: 8 };

/** Local time, as 2026-01-31 14:05. */
export function localTime(time: string): string {
  const date = new Date(time);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return (shifted.toJSON() ?? time).slice(0, 16).replace('T', ' ');
}

const withRest = (lines: string[], total: number, rest: string): string[] =>
  total > lines.length ? [...lines, `and ${total - lines.length} more ${rest}`] : lines;

function rowLines({ time, sentence, note, cause, detail, followUps = [], changes = [] }: Row): string[] {
  const all = detail?.split('\n') ?? [];
  const quoted = all.slice(0, shown.detailLines).map((line) => `│ ${clip(line, 200)}`);
  const files = changes.flatMap(({ files, more, state }) => {
    const listed = files
      .slice(0, shown.files)
      .map((file) => sentenceText(fileText(file)) + (file.undone ? ' (undone)' : ''));
    return [...withRest(listed, files.length + more, 'files'), ...(state === 'undone' ? ['(undone)'] : [])];
  });
  // A file tool's sentence already names its one file.
  const [only, ...others] = changes.flatMap((change) => change.files);
  const said = sentenceText(sentence);
  const isSaid =
    files.length === 1 && only && others.length === 0 && said.endsWith(visibleLine(`/${only.to ?? only.path}`));
  const below = [
    ...(cause ? [`after: ${sentenceText(cause)}`] : []),
    ...withRest(quoted, all.length, 'lines'),
    ...followUps.map(sentenceText),
    ...(isSaid ? [] : files),
  ];
  return [
    `${localTime(time).slice(5)}  ${said}${note ? ` (${note})` : ''}`,
    ...below.map((line) => `${' '.repeat(13)}${line}`),
  ];
}

function groupLines(title: string, { total, rows }: Rows, most: number): string[] {
  if (total === 0) return [];
  const latest = rows.slice(-most);
  const earlier =
    total > latest.length ? [`${total - latest.length} earlier ones are left out. Use --html or --json.`] : [];
  return [`${title} (${total})`, ...[...earlier, ...latest.flatMap(rowLines)].map((line) => `  ${line}`)];
}

export function historyLines({ since, agents, owner, gaps }: History): string[] {
  const ofAgents = agents.flatMap(({ id, name, first, last, groups, reads }) => {
    const lines = groupSchema.options.flatMap((group) =>
      groupLines(groupTitles[group], groups[group], group === 'actions' ? 5 : shown.rows),
    );
    const others = readsText(reads);
    return [
      '',
      `${name}${id === name ? '' : ` #${id}`}, ${localTime(first)} to ${localTime(last)}`,
      ...[...lines, ...(others ? [`Besides: ${others}`] : [])].map((line) => `  ${line}`),
    ];
  });
  const nothing = gaps.total > 0 ? 'Nothing that an agent did is on record' : 'No agent did anything';
  const own = groupLines('What you did', owner, 10);
  return [
    ...(gaps.total > 0 ? [...groupLines(gapsTitle, gaps, 10), `  ${gapsAdvice}`, ''] : []),
    agents.length > 0 ? `Since ${localTime(since)}:` : `${nothing} since ${localTime(since)}.`,
    ...ofAgents,
    ...(own.length > 0 ? ['', ...own] : []),
  ];
}
