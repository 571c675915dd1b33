// A command works on a copy of a repository's config. Only settings that run nothing go on to the real file.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../../../base/attempt.ts';
import { type GitSetting, remotesIn, standingOf } from '../../../policy/git-settings.ts';
import { readFile } from '../../files/git/state.ts';
import { atEntry } from '../../files/workspace/folder.ts';
import type { GitPrograms } from './git-programs.ts';
import type { Proposal } from './proposal.ts';

const maxChanges = 200;

/** A key with all its values. With none, it was removed. */
interface Change {
  key: string;
  values: string[];
  old: string[];
}

const valuesOf = (settings: GitSetting[], key: string): string[] =>
  settings.filter((setting) => setting.key === key).map(({ value }) => value);

export const changesBetween = (before: GitSetting[], after: GitSetting[]): Change[] =>
  [...new Set([...before, ...after].map(({ key }) => key))]
    .map((key) => ({ key, values: valuesOf(after, key), old: valuesOf(before, key) }))
    .filter(({ values, old }) => values.join('\0') !== old.join('\0') || values.length !== old.length);

/** The content that a protected file has by right, which need not be what is on the disk at this moment. */
export type OwnersFile = (path: string) => Buffer | undefined;

export interface Outcome {
  refused: string[];
  proposal?: Proposal;
}

export class ConfigCopy {
  readonly real: string;
  /** In a folder that the command can write to. */
  readonly copy: string;
  readonly #git: GitPrograms;
  readonly #scratch: string;
  #base: Buffer = Buffer.alloc(0);

  /** `scratch` is a folder that no command sees. */
  constructor(real: string, copy: string, scratch: string, git: GitPrograms) {
    this.real = real;
    this.copy = copy;
    this.#scratch = scratch;
    this.#git = git;
  }

  /** Before the command starts. */
  create(): void {
    this.#base = readFile(this.real) ?? this.#base;
    fs.writeFileSync(this.copy, this.#base, { flag: 'wx' });
  }

  /** Passes on what the command has set, and makes the copy the same as the real file again. */
  async settle(root: string, owners: OwnersFile): Promise<Outcome> {
    const text = readFile(this.copy);
    const outcome = !text || text.equals(this.#base) ? { refused: [] } : await this.#passOn(text, root, owners);
    const real = readFile(this.real) ?? this.#base;
    // What a terminal has set in the meantime is passed on next time.
    const hasChanged = text !== undefined && readFile(this.copy)?.equals(text) === false;
    this.#base = hasChanged ? text : real;
    if (!hasChanged && !text?.equals(real)) attempt(() => this.#replaceCopy(real));
    return outcome;
  }

  #replaceCopy(bytes: Buffer): void {
    const draft = `${this.copy}-${randomBytes(6).toString('hex')}`;
    fs.writeFileSync(draft, bytes, { flag: 'wx' });
    fs.renameSync(draft, this.copy);
  }

  async #passOn(text: Buffer, root: string, owners: OwnersFile): Promise<Outcome> {
    const [before, after] = await Promise.all([this.#git.parse(this.#base), this.#git.parse(text).catch(() => null)]);
    if (!after || after.length > before.length + maxChanges) return { refused: ['(the whole file)'] };
    const remotes = remotesIn([...before, ...after]);
    const changes = changesBetween(before, after);
    const isOf = (standing: string, { key, values, old }: Change): boolean =>
      (values.length > 0 ? values : old).some((value) => standingOf({ key, value }, remotes) === standing);
    const allowed = changes.filter((change) => !isOf('refused', change));
    const declared = await this.#declaredSubmodules(allowed, owners);
    const isRenamed = ({ values, old }: Change): boolean =>
      old.length === 0 && allowed.some((other) => other.values.length === 0 && `${other.old}` === `${values}`);
    const addresses = allowed.filter(
      (change) =>
        change.values.length > 0 &&
        isOf('address', change) &&
        !isRenamed(change) &&
        !(change.old.length === 0 && `${valuesOf(declared, change.key)}` === `${change.values}`),
    );
    // What speaks of a remote waits with its address.
    const subjects = addresses.map(({ key }) => key.replace(/[^.]+$/, ''));
    const waits = ({ key, values }: Change): boolean =>
      subjects.some((subject) => key.startsWith(subject) || subject === `remote.${values[0]}.`);
    await this.#write(allowed.filter((change) => !waits(change)));
    const refused = changes.filter((change) => !allowed.includes(change)).map(({ key }) => key);
    if (addresses.length === 0) return { refused };
    const settings = addresses.flatMap(({ key, values }) => values.map((value) => `${key} = ${value}`));
    const proposal: Proposal = {
      effect: { kind: 'gitAddress', root, repository: dirname(this.real), settings },
      meanwhile: "The new address is not in the repository's config.",
      apply: () => this.#write(allowed.filter(waits)),
    };
    return { refused, proposal };
  }

  /** The addresses in the owner's own .gitmodules are not new. */
  async #declaredSubmodules(changes: Change[], owners: OwnersFile): Promise<GitSetting[]> {
    const isNeeded = changes.some(({ key }) => key.startsWith('submodule.'));
    const text = isNeeded && owners(`${dirname(dirname(this.real))}/.gitmodules`);
    const settings = text ? await this.#git.parse(text).catch(() => []) : [];
    return settings.filter(({ key }) => key.startsWith('submodule.'));
  }

  /** In place: a new file under the name would be free of the mounts that protect this one. */
  async #write(changes: Change[]): Promise<void> {
    if (changes.length === 0) return;
    const draft = `${this.#scratch}/config-${randomBytes(6).toString('hex')}`;
    const lock = `${this.real}.lock`;
    fs.closeSync(atEntry(lock, (entry) => fs.openSync(entry, 'wx')));
    try {
      const file = atEntry(this.real, (entry) => fs.openSync(entry, fs.constants.O_RDWR | fs.constants.O_NOFOLLOW));
      try {
        fs.writeFileSync(draft, fs.readFileSync(file), { mode: 0o600 });
        for (const { key, values } of changes) {
          const edit = (...args: string[]): Promise<string> => this.#git.config(['--file', draft, ...args]);
          // Git fails on a key that is not there.
          if (values.length === 0) await edit('--unset-all', '--', key).catch(() => {});
          for (const [at, value] of values.entries()) await edit(at ? '--add' : '--replace-all', '--', key, value);
        }
        const bytes = fs.readFileSync(draft);
        fs.ftruncateSync(file, fs.writeSync(file, bytes, 0, bytes.length, 0));
      } finally {
        fs.closeSync(file);
      }
    } finally {
      fs.rmSync(draft, { force: true });
      atEntry(lock, (entry) => fs.rmSync(entry, { force: true }));
    }
  }
}
