// Sorts audit records by agent and kind. Only the rows that are shown are worded, so a long log stays quick.
import * as z from 'zod';
import {
  type AgentHistory,
  changedFileSchema,
  counted,
  type FileChange,
  type Group,
  type History,
  type Row,
  type Rows,
} from '../../../protocol/history.ts';
import type { Home } from '../../base/home.ts';
import { redactCommand } from '../../base/redact-command.ts';
import { type Outline, recordOf } from '../../kernel/audit/outline.ts';
import { lossOutcome } from '../../kernel/audit/record.ts';
import { type Gap, readSince } from '../../kernel/audit/since.ts';
import type { EffectKind } from '../../policy/effects.ts';
import { isFollowUp } from './follow-ups.ts';
import { code, type Worded, wasRefused, word, wordFollowUp, wordGap, wordOwner } from './sentences.ts';

/** The arguments of a `files.change` record. */
export const fileChangeArgsSchema = z.object({
  checkpoint: z.string(),
  workspace: z.string(),
  label: z.string(),
  unattributed: z.boolean().optional(),
  /** Commands of several agents were running, and each agent has this record. */
  shared: z.boolean().optional(),
  files: z.array(changedFileSchema),
  more: z.int(),
});
type ChangeArgs = z.infer<typeof fileChangeArgsSchema>;

interface Item {
  record: Outline;
  /** The bits of its effects. */
  does: number;
  cause?: Outline | undefined;
  changes?: ChangeArgs[] | undefined;
  followUps?: Outline[];
}

/** The latest items of a group, and the count of all. */
class Shelf {
  #items: Item[] = [];
  readonly #limit: number;
  total = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(item: Item): void {
    this.total++;
    if (this.#items.push(item) >= this.#limit * 2) this.#items = this.#items.slice(this.#limit);
  }

  remove(item: Item): void {
    this.total--;
    this.#items = this.#items.filter((other) => other !== item);
  }

  rows(most: number, toRow: (item: Item) => Row, more: Item[] = []): Rows {
    return {
      total: this.total + more.length,
      rows: [...this.#items, ...more].slice(-Math.min(most, this.#limit)).map(toRow),
    };
  }
}

interface Account extends Omit<AgentHistory, 'groups'> {
  shelves: Record<Group, Shelf>;
  /** Calls that have begun, by the number of their first record. */
  begun: Map<number, Item>;
  lastInput?: Outline | undefined;
  lastSent?: Item;
}

/** Their steps have records of their own. */
const wrappers = ['approval_wait', 'browser_batch', 'recipe_run'];
/** How long after an input a request is still shown with it. */
const causeMs = 30_000;
const sharedNote = "another agent's command ran meanwhile, and may have changed these files";

/** What each kind of effect counts as. They are bits, since a long log has hundreds of thousands of records to sort. */
const request = 1 << 0;
const sending = 1 << 1;
const command = 1 << 2;
const writing = 1 << 3;
const input = 1 << 4;
const action = 1 << 5;
const opening = 1 << 6;
const pageRead = 1 << 7;
const fileRead = 1 << 8;
const bitsOfKind = new Map<unknown, number>(
  Object.entries({
    request: request | sending,
    commandRequest: sending,
    upload: sending,
    connect: sending,
    command,
    fileWrite: writing,
    fileDelete: writing,
    input: input | action,
    pointer: input | action,
    script: input | action,
    paste: action,
    cdp: action,
    store: action,
    permit: action,
    recipe: action,
    navigate: opening,
    read: pageRead,
    fileRead,
    fileList: fileRead,
  } satisfies Partial<Record<EffectKind, number>>),
);

const bitsOf = ({ kinds }: Outline): number =>
  kinds.reduce<number>((bits, kind) => bits | (bitsOfKind.get(kind) ?? 0), 0);

function groupOf({ record, does, changes }: Item): Group | undefined {
  if (wasRefused(record)) return 'answers';
  if (changes || record.tool === 'command.quarantine') return 'changed';
  const isDone = record.outcome === 'ok' || record.outcome === 'started';
  if (does & sending) return isDone ? 'sent' : 'answers';
  if (does & command) return 'ran';
  if (isDone && does & writing) return 'changed';
  if (record.approver || record.isAsked) return 'answers';
  return does & action ? 'actions' : undefined;
}

function readKind({ record, does }: Item): keyof AgentHistory['reads'] {
  if (record.outcome !== 'ok') return 'failed';
  if (does & opening) return 'opened';
  if (does & pageRead) return 'pages';
  return does & fileRead ? 'files' : 'other';
}

const undoSchema = z.object({ id: z.string(), mode: z.string(), files: z.array(z.string()).optional() });

export class Ledger {
  #last: Outline | undefined;
  readonly #since: Date;
  readonly #limit: number;
  readonly #accounts = new Map<string, Account>();
  #latest: { client: string; account: Account } | undefined;
  readonly #owner: Shelf;
  /** Requests that were left waiting, by approval id. A later record of the same request takes the row's place. */
  readonly #asked = new Map<string, Item>();
  readonly #undone = new Set<string>();
  /** By checkpoint, the files that were taken back apart from the others. */
  readonly #undoneFiles = new Map<string, string[]>();
  readonly #gaps: Rows = { total: 0, rows: [] };
  /** Found anew at each reading, since a later record turns it into a gap like any other. */
  #gapAtEnd: Row[] = [];

  /** `limit` is the most rows of one agent in one group. */
  constructor(since: Date, limit: number) {
    this.#since = since;
    this.#limit = limit;
    this.#owner = new Shelf(limit);
  }

  /** Takes in the records that it has not seen yet. */
  async read(home: Home): Promise<void> {
    const seen = this.#last?.seq ?? 0;
    this.#gapAtEnd = [];
    await readSince(home, this.#last ? new Date(this.#last.time) : this.#since, {
      add: (record) => record.seq > seen && this.#add(record),
      addGap: (gap) => (!gap.next || gap.next.seq > seen) && this.#addGap(gap),
    });
  }

  /** `kept` has the ids of the checkpoints that are still stored. */
  history(kept: ReadonlySet<string>, most = this.#limit): History {
    const toRow = (item: Item): Row => this.#row(item, kept);
    const agents = [...this.#accounts.values()].map(
      ({ shelves, begun, lastInput: _, lastSent: __, ...agent }): AgentHistory => {
        const rows = (group: Group): Rows =>
          shelves[group].rows(
            most,
            toRow,
            [...begun.values()].filter((item) => groupOf(item) === group),
          );
        return { ...agent, groups: eachGroup(rows) };
      },
    );
    const owner = this.#owner.rows(most, ({ record }) => {
      const { seq, time, outcome } = record;
      const note = outcome === 'ok' ? undefined : `failed: ${outcome.replaceAll('_', ' ')}`;
      return { seq, time, outcome, sentence: [], ...wordOwners(record), note };
    });
    const gaps = { total: this.#gaps.total + this.#gapAtEnd.length, rows: [...this.#gaps.rows, ...this.#gapAtEnd] };
    agents.sort((a, b) => b.last.localeCompare(a.last));
    return { since: this.#since.toISOString(), agents, owner, gaps };
  }

  #add(record: Outline): void {
    this.#last = record;
    if (record.client === 'owner') this.#addOwners(record);
    else if (record.outcome === lossOutcome) this.#addGap({ next: record, missing: 0, unreadable: 0 });
    else if (record.client !== 'host' && !wrappers.includes(record.tool)) this.#addAgents(record);
  }

  #addGap(gap: Gap): void {
    const { seq = 0, time = new Date().toISOString() } = gap.next ?? {};
    const row = { seq, time, outcome: lossOutcome, sentence: [wordGap(gap)] };
    if (!gap.next) this.#gapAtEnd = [row];
    else if (this.#gaps.rows.at(-1)?.seq !== seq) {
      this.#gaps.total++;
      if (this.#gaps.rows.push(row) > this.#limit) this.#gaps.rows.shift();
    }
  }

  #addOwners(record: Outline): void {
    const undo = record.tool === 'owner.undo' && undoSchema.safeParse(recordOf(record)?.args).data;
    if (undo && undo.mode !== 'skip' && record.outcome === 'ok') {
      if (undo.files) this.#undoneFiles.set(undo.id, [...(this.#undoneFiles.get(undo.id) ?? []), ...undo.files]);
      else this.#undone.add(undo.id);
    }
    if (wordOwners(record)) this.#owner.add({ record, does: 0 });
  }

  #addAgents(record: Outline): void {
    const account = this.#accountOf(record);
    const does = bitsOf(record);
    const asked = record.approval && this.#asked.get(record.approval);
    if (asked) {
      account.shelves.answers.remove(asked);
      this.#asked.delete(record.approval ?? '');
    }
    if (record.tool === 'approval.end') {
      // A held request has a record of its own when it ends.
      if (asked) this.#shelve(account, { does: asked.does, record: { ...asked.record, outcome: record.outcome } });
    } else if (record.tool === 'files.change') this.#addChange(account, record);
    else if (record.outcome === 'started') {
      account.begun.set(record.seq, { record, does });
      account.lastInput = does & input ? record : undefined;
    } else {
      const changes = account.begun.get(record.intent ?? -1)?.changes;
      account.begun.delete(record.intent ?? -1);
      this.#shelve(account, { record, does, changes, cause: does & request ? account.lastInput : undefined });
    }
  }

  #shelve(account: Account, item: Item): void {
    const group = groupOf(item);
    if (group === 'sent') {
      const first = account.lastSent;
      if (
        item.cause &&
        item.cause === first?.cause &&
        isFollowUp(recordOf(item.record), [first.record, ...(first.followUps ?? [])].map(recordOf))
      ) {
        first.followUps = [...(first.followUps ?? []), item.record];
        return;
      }
      account.lastSent = item;
    }
    if (group) account.shelves[group].add(item);
    else account.reads[readKind(item)]++;
    if (item.record.approval && wasRefused(item.record)) this.#asked.set(item.record.approval, item);
  }

  /** A change belongs to the call that was under way. Where that is not certain, it has a row of its own. */
  #addChange(account: Account, record: Outline): void {
    const change = fileChangeArgsSchema.safeParse(recordOf(record)?.args).data;
    if (!change) return;
    const [call, another] = [...account.begun.values()].filter(({ does }) => does & (command | writing));
    if (call && !another && !change.unattributed) call.changes = [...(call.changes ?? []), change];
    else this.#shelve(account, { record, does: 0, changes: [change] });
  }

  #accountOf({ client, time }: Outline): Account {
    if (client === this.#latest?.client) {
      this.#latest.account.last = time;
      return this.#latest.account;
    }
    const at = client.lastIndexOf(' #');
    const [id, name] = at < 0 ? [client, client] : [client.slice(at + 2), client.slice(0, at)];
    const account = this.#accounts.get(id) ?? {
      id,
      name,
      first: time,
      last: time,
      reads: { opened: 0, pages: 0, files: 0, other: 0, failed: 0 },
      shelves: eachGroup(() => new Shelf(this.#limit)),
      begun: new Map(),
    };
    this.#accounts.set(id, account);
    this.#latest = { client, account };
    account.name = name;
    account.last = time;
    return account;
  }

  #row({ record, cause, changes, followUps }: Item, kept: ReadonlySet<string>): Row {
    const { seq, time, outcome } = record;
    const own = record.tool === 'files.change' ? changes?.[0] : undefined;
    const { saysCause, ...worded } = own ? wordChange(own) : wordOutline(record);
    const isCaused = cause && !saysCause && (record.isAsked || Date.parse(time) - Date.parse(cause.time) < causeMs);
    return {
      seq,
      time,
      outcome,
      ...worded,
      note: [worded.note, changes?.some(({ shared }) => shared) && sharedNote].filter(Boolean).join('; ') || undefined,
      cause: isCaused ? wordOutline(cause).sentence : undefined,
      followUps: followUps?.map((next) => wordFollowUp(recordOf(next))),
      changes: changes?.map(({ checkpoint, workspace, files, more }): FileChange => {
        const state = kept.has(checkpoint) ? 'undoable' : this.#undone.has(checkpoint) ? 'undone' : 'forgotten';
        const undone = this.#undoneFiles.get(checkpoint);
        const marked = files.map((file) => (undone?.includes(file.path) ? { ...file, undone: true } : file));
        return { checkpoint, workspace, files: marked, more, state };
      }),
    };
  }
}

const eachGroup = <T>(make: (group: Group) => T): Record<Group, T> => ({
  sent: make('sent'),
  changed: make('changed'),
  ran: make('ran'),
  answers: make('answers'),
  actions: make('actions'),
});

/** A late answer changes the outline's outcome. */
function wordOutline(outline: Outline): Worded {
  const record = recordOf(outline);
  return record
    ? word({ ...record, outcome: outline.outcome })
    : { sentence: [`Record ${outline.seq} cannot be read`] };
}

function wordOwners(outline: Outline): Worded | undefined {
  const record = recordOf(outline);
  return record && wordOwner(record);
}

const wordChange = ({ label, files, more, unattributed }: ChangeArgs): Worded => ({
  sentence: [`${counted(files.length + more, 'file')} changed during `, code(redactCommand(label))],
  note: unattributed ? 'between calls, so it may be your own edit' : undefined,
});
