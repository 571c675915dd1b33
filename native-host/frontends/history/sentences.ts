// Words one audit record for the owner.
import * as z from 'zod';
import { counted, type Sentence } from '../../../protocol/history.ts';
import { durationSchema, durations } from '../../../protocol/owner.ts';
import { clip, parseUrl, visibleLine } from '../../../protocol/text.ts';
import { redactCommand } from '../../base/redact-command.ts';
import { type Entry, endedRule } from '../../kernel/audit/record.ts';
import type { Gap } from '../../kernel/audit/since.ts';
import { grantSchema } from '../../policy/config.ts';
import { type Effect, type EffectKind, effectSchema, ruleFor } from '../../policy/effects.ts';
import { describeGrant } from '../../policy/grants.ts';
import { type PageRequest, socketMethod } from '../../policy/page-request.ts';
import { wordTimedGrants } from './timed-grants.ts';
import { type Phrase, toolPhrases } from './tool-phrases.ts';

type Theirs = Exclude<Sentence[number], string>;
export const named = (text: string): Theirs => ({ theirs: clip(text, 100), as: 'name' });
export const code = (text: string): Theirs => ({ theirs: clip(text.trim(), 160), as: 'code' });
export const place = (text: string): Theirs => ({ theirs: clip(text, 300), as: 'place' });

const refusals: Record<string, string> = {
  denied: 'refused by policy',
  paused: 'refused while paused',
  approval_denied: 'you said no',
  approval_expired: 'nobody answered',
  approval_unavailable: 'nobody was there to ask',
  approval_pending: 'not answered yet',
  approved: 'you allowed it, but the agent has not gone on',
  needless: 'closed by a change of your rules',
};

/** A call that began was let through, whatever became of the requests that it caused. */
export const wasRefused = ({ outcome, intent }: Pick<Entry, 'outcome' | 'intent'>): boolean =>
  intent === undefined && Object.hasOwn(refusals, outcome);

/** A record's chief effect is the first of these that it has. */
const kindsByWeight: EffectKind[] = ['request', 'command', 'upload', 'fileWrite', 'fileDelete', 'input', 'navigate'];

function chiefEffect({ effects = [] }: Entry): { chief?: Effect | undefined; all: Effect[] } {
  const all = effects
    .flatMap((effect) => effectSchema.safeParse(effect).data ?? [])
    .map((effect) => (effect.kind === 'command' ? { ...effect, command: redactCommand(effect.command) } : effect));
  const weighed = kindsByWeight.flatMap((kind) => all.filter((effect) => effect.kind === kind));
  return { chief: weighed[0] ?? all.find(({ kind }) => kind !== 'flow') ?? all[0], all };
}

/** `button "Send"` is called "Send". */
const control = (element = 'the page'): Theirs => {
  const name = /"(.+)"/s.exec(element)?.[1];
  return name ? named(name) : place(element);
};

const pageOf = (url: string, title?: string): Sentence => [' on ', place(title || parseUrl(url)?.host || url)];

function inputPhrase(effect: Extract<Effect, { kind: 'input' }>, { title }: Entry, all: Effect[]): Phrase {
  const { action, element, text = '', secret, secretByName, url } = effect;
  const [on, value] = [pageOf(url, title), secret || secretByName ? 'a secret' : named(text)];
  const inputs = all.filter((each) => each.kind === 'input');
  const submits = inputs.length > 1 && inputs.at(-1)?.action === 'press' && inputs.at(-1)?.text === 'Enter';
  const filled = submits ? inputs.slice(0, -1) : inputs;
  const fields = filled.flatMap((each) => [', ', control(each.element)]).slice(1, 12);
  if (submits) on.unshift(', with Enter,');
  if (fields.length > 1 && action !== 'drag') return ['Filled in', 'fill in', ' ', ...fields, ...on];
  const phrases: Record<typeof action, Phrase> = {
    click: ['Clicked', 'click', ' ', control(element), ...on],
    type: ['Typed', 'type', ' ', value, ' into ', control(element), ...on],
    select: ['Chose', 'choose', ' ', value, ' in ', control(element), ...on],
    press: ['Pressed', 'press', ' ', secret ? 'a key' : value, ...on],
    answer: ['Answered', 'answer', ' a dialog', ...on],
    drag: ['Dragged', 'drag', ' ', control(element), ...on],
    hover: ['Pointed', 'point', ' at ', control(element), ...on],
    scroll: ['Scrolled', 'scroll', ...on],
    upload: ['Chose', 'choose', ' files', ...on],
  };
  return phrases[action];
}

function effectPhrase(effect: Effect, entry: Entry, all: Effect[]): Phrase {
  const { what, where } = ruleFor(effect.kind).describe(effect);
  switch (effect.kind) {
    case 'request':
      if (effect.method === socketMethod) return ['Opened', 'open', ' a WebSocket to ', place(effect.url)];
      return ['Sent', 'send', ' ', place(`${effect.method} ${effect.url}`)];
    case 'command':
      if (!effect.command) return ['Opened', 'open', ' a terminal in ', place(effect.cwd)];
      return ['Ran', 'run', ' ', code(effect.command), ...(effect.typed ? [' in a terminal'] : [])];
    case 'input':
      return inputPhrase(effect, entry, all);
    case 'upload':
      return ['Uploaded', 'upload', ' ', place(effect.paths.join(', ')), ' to ', place(where)];
    case 'fileWrite': {
      const from = all.find((each) => each.kind === 'fileDelete');
      if (from) return ['Moved', 'move', ' ', place(from.path), ' to ', place(where)];
      return effect.version ? ['Changed', 'change', ' ', place(where)] : ['Wrote', 'write', ' ', place(where)];
    }
    case 'fileDelete':
      return ['Deleted', 'delete', ' ', place(where)];
    case 'navigate':
      return ['Opened', 'open', ' ', place(where)];
    case 'load':
      return ['Loaded', 'load', ' ', place(where)];
    case 'read':
    case 'fileRead':
      return ['Read', 'read', ' ', place(where)];
    case 'fileList':
      return entry.tool === 'fs_read'
        ? ['Read', 'read', ' ', place(where)]
        : ['Looked', 'look', ' through ', place(where)];
    case 'connect':
      return ['Connected', 'connect', ' to ', place(where), ' from a command'];
    case 'commandRequest':
      return ['Sent', 'send', ' ', place(where), ' from a command'];
    case 'permit':
      if (effect.sites.length === 0) return ['Left', 'leave', ' its permit'];
      return ['Took', 'take', ' a permit for ', named(effect.task), ' at ', place(where)];
    case 'recipe':
      if (effect.replaces) return ['Replaced', 'replace', ' the recipe ', named(effect.name)];
      return ['Saved', 'save', ' the recipe ', named(effect.name)];
    case 'script':
      return ['Ran', 'run', ' the script ', code(effect.source), ...pageOf(effect.url)];
    default: {
      const verb = what.charAt(0).toLowerCase() + what.slice(1);
      return [`Went on to ${verb}`, verb, ': ', place(where)];
    }
  }
}

const pathsSchema = z.object({ paths: z.array(z.string()) });

function plainPhrase({ tool, args }: Entry): Phrase {
  const paths = tool === 'command.quarantine' && pathsSchema.safeParse(args).data?.paths;
  if (paths) return ['Made', 'make', ' files that went to quarantine: ', place(paths.join(', '))];
  return (Object.hasOwn(toolPhrases, tool) && toolPhrases[tool]) || ['Called', 'call', ' ', code(tool)];
}

function noteOf(entry: Entry): string | undefined {
  const { outcome, approver, rule } = entry;
  if (rule === endedRule) return 'refused, as you had ended the agent';
  if (wasRefused(entry)) return outcome === 'denied' && rule ? `${refusals.denied}: ${rule}` : refusals[outcome];
  if (outcome === 'ok') return approver ? 'you allowed it' : undefined;
  if (outcome === 'started') return 'no end is on record yet';
  if (outcome === 'paused') return 'cut short by a pause';
  if (outcome === 'approval_pending') return 'its request was held';
  return outcome.startsWith('approval_') ? 'its request was not sent' : `failed: ${outcome.replaceAll('_', ' ')}`;
}

export interface Worded {
  sentence: Sentence;
  note?: string | undefined;
  detail?: string | undefined;
  /** The detail names what was pressed, or that nothing was. */
  saysCause?: boolean;
}

/** What a small request held, where the agent changed no field of it. */
const valuesOf = ({ says = [] }: PageRequest): string =>
  says
    .filter((pair) => !pair.endsWith('='))
    .map(visibleLine)
    .join(', ');

export function wordFollowUp(entry: Entry | undefined): Sentence {
  const request = entry && chiefEffect(entry).chief;
  if (request?.kind !== 'request') return [];
  const [address, values] = [request.url.replace(/^\w+:\/\/[^/]+/, ''), valuesOf(request)];
  return ['then ', place(`${request.method} ${address}`), ...(values ? [' with ', place(values)] : [])];
}

export function word(entry: Entry): Worded {
  const { chief, all } = chiefEffect(entry);
  const [done, tried, ...rest] = chief ? effectPhrase(chief, entry, all) : plainPhrase(entry);
  const { outcome, exit, intent } = entry;
  const isHeld = outcome.startsWith('approval_');
  const happened =
    ['ok', 'started'].includes(outcome) || (intent !== undefined && (isHeld || chief?.kind === 'command'));
  const sentence = [happened ? done : `Tried to ${tried}`, ...rest, ...(exit === undefined ? [] : [`, exit ${exit}`])];
  const isCut = chief?.kind === 'command' && code(chief.command).theirs !== chief.command.trim();
  if (chief?.kind !== 'request') return { sentence, note: noteOf(entry), detail: isCut ? chief.command : undefined };
  const { lead, detail, folded } = ruleFor('request').describe(chief);
  const fields = [lead, detail || (!lead && folded) || valuesOf(chief)].filter(Boolean).join('\n');
  return { sentence, note: noteOf(entry), detail: fields || undefined, saysCause: Boolean(chief.action) };
}

/** One with nothing to count stands for the host's own finding. */
export function wordGap({ next, missing, unreadable }: Gap): string {
  const where = next ? 'before this time' : 'at the end of the log';
  if (unreadable > 0 && missing <= unreadable) return `${counted(unreadable, 'line')} ${where} cannot be read`;
  if (missing > 0) return `${counted(missing, 'record')} ${where} ${missing === 1 ? 'is' : 'are'} missing`;
  return 'The host found that earlier records were cut off or rewritten';
}

const ownerArgsSchema = z
  .object({
    id: z.string(),
    state: z.string(),
    mode: z.string(),
    path: z.string(),
    label: z.string(),
    name: z.string(),
    duration: durationSchema,
    agent: z.string().nullable(),
    restore: z.boolean(),
    changes: z.array(z.string()).transform((lines) => lines.flatMap(wordTimedGrants)),
  })
  .partial()
  .catch({});

const agentVerbs: Record<string, [string, string]> = {
  running: ['Resumed', 'resume'],
  paused: ['Paused', 'pause'],
  stopped: ['Ended', 'end'],
};

const pauses = new Map([
  ['paused: false → true', 'Paused all agents'],
  ['paused: true → false', 'Resumed all agents'],
]);

/** Undefined for what is told by another record, as a change of the config is. */
export function wordOwner({ tool, args, outcome }: Entry): Worded | undefined {
  const {
    id = '',
    state = '',
    mode,
    path,
    label,
    name = '',
    duration,
    agent,
    restore,
    changes = [],
  } = ownerArgsSchema.parse(args);
  const change =
    label && !path ? [' the changes of ', code(redactCommand(label))] : [' a change to ', path ? place(path) : 'files'];
  const { duration: _, ...given } = z.looseObject({}).catch({}).parse(args);
  const grant = grantSchema.safeParse(given).data;
  if (tool === 'owner.grant' && grant && duration)
    return {
      sentence: [
        `Granted ${duration === 'connection' ? 'for one connection' : durations[duration]}: `,
        place(describeGrant(grant)),
      ],
    };
  const settings = place(changes.join('; '));
  const pause = tool === 'config.change' && pauses.get(settings.theirs);
  if (pause) return { sentence: [pause] };
  if (tool === 'config.change' && settings.theirs !== changes.join('; '))
    return { sentence: [`Changed ${counted(changes.length, 'setting')} in the config`], detail: changes.join('\n') };
  const phrases: Record<string, Phrase> = {
    'owner.revoke': ['Revoked', 'revoke', ' a grant'],
    'config.change': ['Changed', 'change', ' the config: ', settings],
    'owner.agent': [...(agentVerbs[state] ?? ['Changed', 'change']), ' agent ', place(`#${id}`)],
    'owner.undo': mode === 'skip' ? ['Kept', 'keep', ...change, ' for good'] : ['Undid', 'undo', ...change],
    'owner.tab': agent ? ['Handed', 'hand', ' a tab to agent ', place(`#${agent}`)] : ['Took', 'take', ' over a tab'],
    'owner.recipe': ['Removed', 'remove', ' the recipe ', named(name)],
    'owner.decline': ['Declined', 'decline', ' to help agent ', place(`#${agent}`)],
    'owner.quarantine': restore
      ? ['Put', 'put', ' back a file from quarantine']
      : ['Discarded', 'discard', ' a file in quarantine'],
  };
  const phrase = phrases[tool];
  if (!phrase) return undefined;
  const [done, tried, ...rest] = phrase;
  return { sentence: [outcome === 'ok' ? done : `Tried to ${tried}`, ...rest] };
}
