import { basename, dirname, join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { Failure, messageOf } from '../../../protocol/errors.ts';
import { safeJson, visible, visibleLine } from '../../../protocol/text.ts';
import {
  describeAction,
  type UndoChoice,
  type UndoPreview,
  type UndoRequest,
  undoObstacle,
} from '../../../protocol/undo.ts';
import { findHome } from '../../base/home.ts';
import { withRunningHost } from '../../frontends/sockets/owner-client.ts';
import { readConfig } from '../../kernel/config/file.ts';
import { expandPath, realPathOf } from '../../platform/paths.ts';

interface Options {
  confirm?: boolean;
  force?: boolean;
  skip?: boolean;
  list?: boolean;
  workspace?: string;
  file?: string;
  json?: boolean;
}

interface Undoer {
  preview(choice: UndoChoice): Promise<UndoPreview | null>;
  undo(request: UndoRequest): Promise<void>;
}

const headline = ({ label, workspace, time }: Pick<UndoPreview, 'label' | 'workspace' | 'time'>): string =>
  visibleLine(`${new Date(time).toLocaleString()}  ${workspace}  ${label}`);

function previewLines(preview: UndoPreview, withDiffs: boolean): string[] {
  const steps = preview.steps.flatMap((step) => [
    visibleLine(`  ${describeAction(step)} ${step.path}${step.to ? ` back to ${step.to}` : ''}`),
    ...(withDiffs && step.diff ? [visible(step.diff).replace(/^/gm, '      ')] : []),
  ]);
  return [headline(preview), ...steps, ...(preview.more ? [`  and ${preview.more} more`] : [])];
}

async function undoLatest(undoer: Undoer, { confirm, force, skip, workspace, file, json }: Options): Promise<true> {
  const preview = await undoer.preview({ workspace, path: file });
  if (preview && preview.path !== file && !preview.record) {
    throw new Failure('changed', 'The running host is too old to undo one file. End it with `chaperone stop` first.');
  }
  const obstacle = preview && !force && !skip ? undoObstacle(preview) : undefined;
  const goesAhead = Boolean(preview && confirm && !obstacle);
  const mode = skip ? 'skip' : force ? 'force' : 'safe';
  const failure =
    preview && goesAhead
      ? await undoer.undo({ id: preview.id, mode, path: file }).then(() => undefined, Failure.from)
      : undefined;

  const done = skip ? 'Forgotten. The files are as they were.' : 'Undone.';
  const choices =
    preview?.steps.length === 0 && preview.record
      ? `Add --confirm with --skip${file ? ', without --file,' : ''} to leave it and reach earlier changes.`
      : `Add --confirm with --force to undo it anyway${file ? '' : ', or with --skip to keep it and reach earlier changes'}.`;
  const outcome = obstacle
    ? `${obstacle} ${choices}`
    : goesAhead
      ? done
      : 'Nothing was changed. Add --confirm to go ahead.';
  const lines = preview
    ? [...previewLines(preview, !goesAhead), ...(failure ? [] : [outcome])]
    : [visibleLine(`There is nothing to undo${file ? ` for ${file}` : ''}.`)];
  const data = {
    change: preview,
    undone: goesAhead && !skip && !failure,
    obstacle,
    error: failure && messageOf(failure),
  };
  console.log(json ? safeJson(data, 2) : lines.join('\n'));
  if (failure) throw failure;
  if (confirm && obstacle) throw new Failure('changed', `Nothing was undone. ${obstacle}`);
  return true;
}

/** The file may be gone, or be a symlink that is itself meant. */
function entryPath(typed: string): string {
  if (!typed.trim()) throw new Failure('invalid_input', '--file needs the name of a file or folder.');
  const path = resolve(expandPath(typed));
  return join(realPathOf(dirname(path)), basename(path));
}

async function undo(typed: Options): Promise<void> {
  const options = {
    ...typed,
    ...(typed.workspace && { workspace: realPathOf(typed.workspace) }),
    ...(typed.file !== undefined && { file: entryPath(typed.file) }),
  };
  const home = findHome();
  const { Checkpoints } = await import('../../capabilities/files/checkpoints/checkpoints.ts');
  const stored = new Checkpoints(home, () => readConfig(home));
  if (!(await withRunningHost(home, async () => true))) stored.recover();
  if (options.list) {
    const all = [...stored.history(options.workspace)];
    console.log(options.json ? safeJson(all, 2) : all.map(headline).join('\n') || 'There is nothing to undo.');
    return;
  }
  // A running host does it itself, so that no command is blamed for the undo.
  const byHost = await withRunningHost(home, (host) =>
    undoLatest(
      {
        preview: (choice) => host.call('previewUndo', choice),
        undo: (request) => host.call('undo', request),
      },
      options,
    ),
  );
  if (byHost) return;
  const { actOffline } = await import('./offline.ts');
  await undoLatest(
    {
      preview: (choice) => stored.preview(choice),
      undo: (request) => actOffline(home, 'owner.undo', stored.described(request), () => stored.undo(request)),
    },
    options,
  );
}

export function addUndoCommand(program: Command): void {
  program
    .command('undo')
    .description("preview, or take back, an agent's last change to a workspace")
    .option('--confirm', 'take it back')
    .option('--force', 'even where that overwrites a later edit')
    .option('--skip', 'keep the change and forget it, to reach the one before')
    .option('--workspace <folder>', 'only changes to this workspace')
    .addOption(
      new Option('--file <path>', 'only this file or folder, from the last change to it').conflicts(['skip', 'list']),
    )
    .option('--list', 'list the changes that can be undone')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      '\nNot covered: ignored, secret or very large files that a command changed, and effects on sites.',
    )
    .action(undo);
}
