import * as z from 'zod';
import { Failure } from '../../protocol/errors.ts';
import { sizeText, visibleLine } from '../../protocol/text.ts';
import type { Part } from '../base/parts.ts';
import { redactedMark } from '../base/redact.ts';
import type { Cause, Files } from '../capabilities/files/files.ts';
import { deletionOf, moveEffects } from '../capabilities/files/reach.ts';
import type { Draft } from '../capabilities/files/workspace/draft.ts';
import { drafted } from '../capabilities/files/workspace/drafting.ts';
import {
  fileNames,
  fileText,
  listEffect,
  type Place,
  regularFile,
  writeEffect,
} from '../capabilities/files/workspace/place.ts';
import { decode, maxTextBytes } from '../capabilities/files/workspace/text.ts';
import type { Effect } from '../policy/effects.ts';
import { dryRun, rehearse } from './dry-run.ts';
import { aliases, lookEffect, path } from './fs.ts';
import type { Context, Tool, ToolDefinition } from './tool.ts';
import { toolsUsing } from './tool.ts';

const defineTool = toolsUsing('files');

/** Calls on one file at the same time each work on what the one before left. */
const maxAttempts = 30;

interface Change {
  effects: Effect[];
  /** The reply to a dry run. */
  preview(): Part[];
  apply(context: Context<'files'>): Promise<Part[]>;
}

interface Plan {
  /** The effects of a reply that only tells about the files: a dry run, or the reason why the change cannot be made. */
  telling: Effect[];
  work(): Promise<Change> | Change;
}

type ChangeInput = z.ZodObject<{ dryRun: typeof dryRun }, z.core.$strict>;

interface ChangeTool<Input extends ChangeInput>
  extends Pick<ToolDefinition<'files', Input, unknown>, 'name' | 'description' | 'input' | 'may' | 'typed'> {
  draft(args: z.output<Input>, context: Context<'files'>): Plan;
}

/** A change is worked out in full before it is judged, so the owner approves the very bytes that are written. */
function defineChange<Input extends ChangeInput>({ draft, ...tool }: ChangeTool<Input>): Tool {
  const look = async (args: z.output<Input>, context: Context<'files'>) => {
    const { telling, work } = draft(args, context);
    try {
      return { telling, change: await work() };
    } catch (error) {
      // Why it fails may tell something of a secret, so that waits for the gate too.
      if (error instanceof Failure) return { telling, change: error };
      throw error;
    }
  };
  return defineTool({
    ...tool,
    readOnly: false,
    destructive: true,
    offered: (_, { workspaces }) => Object.values(workspaces).some(({ write }) => write),
    aliases,
    look,
    effects: (args, { telling, change }) => (args.dryRun || change instanceof Failure ? telling : change.effects),
    run: async (args, context, seen) => {
      let { change } = seen;
      for (let attempt = 1; !(change instanceof Failure); attempt++) {
        try {
          return args.dryRun
            ? [...rehearse(change.effects, context), ...change.preview()]
            : await change.apply(context);
        } catch (error) {
          const isStale = error instanceof Failure && error.code === 'changed';
          if (!isStale || context.approved || attempt === maxAttempts) throw error;
          const again = await look(args, context);
          if (targetsOf(again.telling) !== targetsOf(seen.telling)) throw error;
          change = again.change;
          const effects = change instanceof Failure ? again.telling : change.effects;
          if (context.preview(effects).decision !== 'allow') throw error;
        }
      }
      throw change;
    },
  });
}

const targetsOf = (effects: Effect[]): string => effects.map((effect) => 'path' in effect && effect.path).join('\0');

/** What a change does besides what was asked. The owner reads it above the diff, and the agent in the reply. */
const sideEffects = ({ stats }: Place, { wasOtherEncoding }: Draft): string[] => [
  ...(stats?.isFile() && stats.nlink > 1
    ? ['This cuts a hard link: the other names of the file keep the old content.']
    : []),
  ...(wasOtherEncoding ? ['The old file was not UTF-8 (perhaps Latin-1), and the new one is UTF-8.'] : []),
];

const effectOf = (place: Place, draft: Draft): Effect =>
  writeEffect(place, [...sideEffects(place, draft).map((note) => `@@ ${note} @@`), draft.diff].join('\n'));

const undoNote = ({ stats }: Place, { checkpoints }: Files): string[] =>
  stats?.isFile() && !checkpoints.canKeep([stats.size]) ? ['The old file is too large for this to be undone.'] : [];

const causeOf = (label: string, { session, signal }: Context<'files'>): Cause => ({
  label,
  client: session.label,
  signal,
});

/** Only a change that names the mark can put it in a value's place, so others are spared the search. */
const holdsHidden = (old: Buffer | undefined, texts: string[], { hides }: Context<'files'>): boolean =>
  old !== undefined && texts.some((text) => text.includes(redactedMark)) && hides(decode(old).text);

const write = defineChange({
  name: 'fs_write',
  description: 'Create or replace a text file.',
  input: z.strictObject({ path, content: z.string(), dryRun }),
  may: ['fileWrite', 'fileRead', 'fileList'],
  typed: ({ content }) => [content],
  draft: ({ path, content, dryRun }, context) => {
    const { files, signal } = context;
    const place = files.locate(path);
    const work = async (): Promise<Change> => {
      if (/\/\s*$/.test(path)) throw new Failure('invalid_input', 'The path of a file cannot end with a slash.');
      const isSmall = place.stats && regularFile(place).size <= maxTextBytes;
      const old = isSmall ? await files.readBytes(place, maxTextBytes) : undefined;
      const order = { old, holdsHidden: holdsHidden(old, [content], context), change: content };
      const draft = await drafted({ ...order, shows: Boolean(dryRun) }, signal);
      const what = `${place.stats ? 'Replaced' : 'Created'} the file (${sizeText(draft.bytes.length)}).`;
      const marks =
        !draft.wasText && content.includes(redactedMark) ? [`It holds ${redactedMark}, not any secret.`] : [];
      const notes = [...sideEffects(place, draft), ...undoNote(place, files)];
      return {
        effects: [effectOf(place, draft)],
        preview: () => [...notes, fileText(place.path, draft.shown)],
        apply: async (context) => {
          await files.write(place, draft.bytes, causeOf('fs_write', context));
          return [what, ...marks, ...notes];
        },
      };
    };
    return { telling: [lookEffect(place)], work };
  },
});

const edit = defineChange({
  name: 'fs_edit',
  description: 'Replace oldText, which must occur once, with newText. Returns a diff.',
  input: z.strictObject({ path, oldText: z.string(), newText: z.string(), replaceAll: z.boolean().optional(), dryRun }),
  may: ['fileWrite', 'fileRead', 'fileList'],
  typed: ({ oldText, newText }) => [oldText, newText],
  draft: (args, context) => {
    const { files, signal } = context;
    const place = files.locate(args.path);
    const work = async (): Promise<Change> => {
      const old = await files.readBytes(place, maxTextBytes);
      const order = { old, holdsHidden: holdsHidden(old, [args.oldText, args.newText], context), change: args };
      const draft = await drafted({ ...order, shows: true }, signal);
      const count = `${draft.replacements} ${draft.replacements === 1 ? 'replacement' : 'replacements'}:`;
      const preview = (): Part[] =>
        draft.isSame
          ? ['The new text is the same as the old.']
          : [...sideEffects(place, draft), ...undoNote(place, files), count, fileText(place.path, draft.shown)];
      return {
        effects: [lookEffect(place), effectOf(place, draft)],
        preview,
        apply: async (context) => {
          if (!draft.isSame) await files.write(place, draft.bytes, causeOf('fs_edit', context));
          return preview();
        },
      };
    };
    return { telling: [lookEffect(place)], work };
  },
});

const move = defineChange({
  name: 'fs_move',
  description: 'Move or rename. Never overwrites.',
  input: z.strictObject({ from: path, to: path, dryRun }),
  may: ['fileDelete', 'fileWrite', 'fileRead', 'fileList'],
  draft: (args, { files }) => {
    const from = files.locate(args.from, { follow: false });
    const to = files.locate(args.to, { follow: false, near: from.root });
    const names = fileNames(visibleLine(`${from.path} -> ${to.path}`));
    return {
      telling: [listEffect(from), listEffect(to)],
      work: async () => {
        const effects = await moveEffects(from, to, files);
        if (/\/\s*$/.test(args.to) && !from.stats?.isDirectory())
          throw new Failure(
            'invalid_input',
            "Give the new path in full, with the file's name. Missing folders are made.",
          );
        const written = effects.flatMap(({ kind, path }) => (kind === 'fileWrite' ? path : []));
        return {
          effects,
          preview: () => [names],
          apply: (context) => files.move(from, to, causeOf('fs_move', context), written).then(() => ['Moved.']),
        };
      },
    };
  },
});

const remove = defineChange({
  name: 'fs_delete',
  description: 'Delete a file or folder.',
  input: z.strictObject({ path, recursive: z.boolean().optional(), dryRun }),
  may: ['fileDelete', 'fileList'],
  draft: ({ path, recursive = false }, { files }) => {
    const place = files.locate(path, { follow: false });
    const work = async (): Promise<Change> => {
      const { effects, holds, isKept } = await deletionOf(place, recursive, files);
      const notes = isKept || !holds ? undoNote(place, files) : ['It is too large for undo to bring all back.'];
      return {
        effects,
        preview: () => [...notes, fileNames([visibleLine(place.path), holds ?? ''].join('\n').trim())],
        apply: (context) => files.remove(place, causeOf('fs_delete', context)).then(() => ['Deleted.', ...notes]),
      };
    };
    return { telling: [listEffect(place)], work };
  },
});

export const fileChangingTools = [write, edit, move, remove];
