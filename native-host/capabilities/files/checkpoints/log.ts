import * as fs from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser/lib/esm/main.js';
import { attempt } from '../../../base/attempt.ts';
import { type Checkpoint, checkpointSchema } from './entry.ts';

const maxCheckpoints = 200;
const headBytes = 16_384;

const headSchema = checkpointSchema.pick({ root: true, label: true, time: true }).partial();

/** What can be told of a checkpoint from its first bytes, even if the rest is damaged. */
export type Head = Pick<Checkpoint, 'label' | 'time'> & { root: string | undefined };

/**
 * The checkpoints on disk, one JSON file each. `ID.open` stands for a change that is under way, and `newest` names the
 * last checkpoint, so that neither a kill nor a lost file lets an older change pass for the latest.
 */
export class Log {
  readonly #folder: string;
  readonly #newest: string;
  /** Checkpoints for which the disk had no room. They are written once it has, and until then their marks stay. */
  readonly #unsaved = new Map<string, Checkpoint>();
  readonly #ended: string[] = [];
  #lastId = 0;

  constructor(folder: string) {
    this.#folder = join(folder, 'log');
    this.#newest = join(folder, 'newest');
  }

  /** Newest first. */
  ids(): string[] {
    const newest = attempt(() => /^\d+/.exec(fs.readFileSync(this.#newest, 'latin1'))) ?? [];
    const all = new Set([...this.#named('json'), ...this.#unsaved.keys(), ...newest]);
    return [...all].sort((a, b) => Number(b) - Number(a));
  }

  /** Undefined for one that is gone or damaged. */
  get(id: string): Checkpoint | undefined {
    const read = (): Checkpoint => checkpointSchema.parse(JSON.parse(fs.readFileSync(this.pathOf(id), 'utf8')));
    return this.#unsaved.get(id) ?? attempt(read);
  }

  head(id: string): Head {
    const start = (): unknown => {
      const [descriptor, bytes] = [fs.openSync(this.pathOf(id), 'r'), Buffer.alloc(headBytes)];
      try {
        // This parser gives what it could read of a text that is cut short.
        return parse(bytes.toString('utf8', 0, fs.readSync(descriptor, bytes)));
      } finally {
        fs.closeSync(descriptor);
      }
    };
    const found = this.#unsaved.get(id) ?? headSchema.safeParse(attempt(start)).data;
    // A root that no label follows may itself be cut short.
    const root = found?.label === undefined ? undefined : found.root;
    return { root, label: found?.label ?? 'a change whose record is damaged', time: found?.time ?? Number(id) };
  }

  /** Marks a change as under way, and returns the mark's id. Throws if it cannot be written. */
  begin(checkpoint: Checkpoint): string {
    const id = this.#nextId(checkpoint);
    this.#write(this.pathOf(id, 'open'), { ...checkpoint, unfinished: true });
    return id;
  }

  end(id: string): void {
    this.#ended.push(id);
    this.#save();
  }

  /** Turns the marks that a killed host left into checkpoints. No host may be running. */
  recover(): void {
    for (const id of this.#named('open')) attempt(() => fs.renameSync(this.pathOf(id, 'open'), this.pathOf(id)));
  }

  /** Never throws: the change has happened, and a full disk must not make it look as if it had failed. */
  add(checkpoint: Checkpoint): string {
    const id = this.#nextId(checkpoint);
    this.#unsaved.set(id, checkpoint);
    this.#save();
    for (const old of this.ids().slice(maxCheckpoints)) attempt(() => this.drop(old));
    return id;
  }

  /** On a full disk the old one stays, which is safe: undo passes over a file that is already as it was. */
  replace(id: string, checkpoint: Checkpoint): void {
    if (this.#unsaved.has(id)) this.#unsaved.set(id, checkpoint);
    else attempt(() => this.#write(this.pathOf(id), checkpoint));
  }

  drop(id: string): void {
    this.#unsaved.delete(id);
    if (attempt(() => Number(fs.readFileSync(this.#newest, 'latin1'))) === Number(id)) fs.rmSync(this.#newest);
    fs.rmSync(this.pathOf(id), { force: true });
    this.#save();
  }

  pathOf(id: string, ending = 'json'): string {
    return join(this.#folder, `${Number(id)}.${ending}`);
  }

  #save(): void {
    attempt(() => {
      for (const [id, checkpoint] of this.#unsaved) {
        this.#write(this.pathOf(id), checkpoint);
        this.#unsaved.delete(id);
        // Written in place: to empty it first would make ext4 wait for the disk.
        fs.writeFileSync(this.#newest, id.padEnd(20), { mode: 0o600, flag: fs.existsSync(this.#newest) ? 'r+' : 'w' });
      }
      for (const id of this.#ended.splice(0)) fs.rmSync(this.pathOf(id, 'open'), { force: true });
    });
  }

  #nextId({ time }: Checkpoint): string {
    this.#lastId = Math.max(time, (this.#lastId || Number(this.ids()[0] ?? 0)) + 1);
    return String(this.#lastId);
  }

  #named(ending: string): string[] {
    const names = attempt(() => fs.readdirSync(this.#folder)) ?? [];
    return names.flatMap((name) => (name.endsWith(ending) && /^(\d+)\.\w+$/.exec(name)?.[1]) || []);
  }

  #write(path: string, { version, time, root, label, ...rest }: Checkpoint): void {
    const partial = join(this.#folder, 'partial');
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    try {
      fs.writeFileSync(partial, JSON.stringify({ version, time, root, label, ...rest }), { mode: 0o600 });
      fs.renameSync(partial, path);
    } catch (error) {
      fs.rmSync(partial, { force: true });
      throw error;
    }
  }
}
