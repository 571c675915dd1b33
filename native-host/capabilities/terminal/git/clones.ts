// The repositories that commands have cloned, and the protected files in them that the owner has approved. Also the
// protected files that commands wrote and that were kept out of git, since a remote may have got them.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { attempt } from '../../../base/attempt.ts';
import { namesIn, readFile } from '../../files/git/state.ts';

const storedSchema = z.object({
  version: z.literal(1),
  clones: z.record(z.string(), z.array(z.string())),
  keptOut: z.array(z.string()).default([]),
});
const maxKeptOut = 10_000;

export class Clones {
  readonly #file: string;
  readonly #approved: Map<string, string[]>;
  readonly #keptOut: Set<string>;

  constructor(file: string) {
    this.#file = file;
    const stored = attempt(() => storedSchema.parse(JSON.parse(`${readFile(file, 100_000_000)}`)));
    this.#approved = new Map(Object.entries(stored?.clones ?? {}).filter(([folder]) => namesIn(folder).length > 0));
    this.#keptOut = new Set(stored?.keptOut);
  }

  get keptOut(): ReadonlySet<string> {
    return this.#keptOut;
  }

  noteKeptOut(keys: Iterable<string>): void {
    for (const key of keys) this.#keptOut.add(key);
    this.#save();
  }

  /** Undefined for a repository that no command cloned. */
  approvedIn(repository: string): string[] | undefined {
    return this.#approved.get(repository);
  }

  note(repository: string, approved: string[] = []): void {
    if (this.#approved.has(repository) && approved.length === 0) return;
    this.#approved.set(repository, [...(this.#approved.get(repository) ?? []), ...approved]);
    this.#save();
  }

  #save(): void {
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    const text = JSON.stringify({
      version: 1,
      clones: Object.fromEntries(this.#approved),
      keptOut: [...this.#keptOut].slice(-maxKeptOut),
    });
    writeFileAtomic.sync(this.#file, text, { mode: 0o600 });
  }
}
