// Keeps out of one repository's refs and index every protected file whose content the owner never had. What is in
// them between two commands is therefore the owner's, and a checkout of it plants nothing.
import { Failure } from '../../../../protocol/errors.ts';
import { attempt } from '../../../base/attempt.ts';
import { changedIn, type GitState, readState, writeState } from '../../files/git/state.ts';
import { diffText } from '../../files/workspace/diff.ts';
import type { Clones } from './clones.ts';
import type { Proposal } from './proposal.ts';
import { type Blob, type Commit, keyOf, type Repository, type Staged, type Survey } from './repository.ts';
import { type Fallback, withoutCommits, withoutPrograms } from './take-back.ts';

const shown = { files: 50, bytes: 100_000 };
const nothing: Survey = { state: new Map(), tips: [], remoteTips: [], staged: [] };

export interface Review {
  root: string;
  /** Only git ran, and only to clone, or to fetch from the owner's own remotes. */
  downloaded: boolean;
  /** A command may still be at work in it, so a failure to read it need not be the last word. */
  mayRetry: boolean;
  /** A command with network may have pushed what it committed. */
  hadNetwork: boolean;
  /** What commands wrote earlier is no one else's for having come back from a remote. */
  written: Pick<Clones, 'keptOut' | 'noteKeptOut'>;
  /** Those of the blobs that the owner never had. */
  foreign(blobs: Blob[]): Promise<Blob[]>;
  /** The owner has approved these. */
  vouchFor(blobs: Blob[]): Promise<void>;
}

export interface Findings {
  /** Files of the repository from which steps that run programs were taken. */
  disarmed: string[];
  proposal?: Proposal;
}

const distinct = <T extends Blob>(blobs: T[]): T[] => [...new Map(blobs.map((blob) => [keyOf(blob), blob])).values()];

/** Each commit that holds a foreign blob or descends from one that does. */
function badCommits(commits: Commit[], foreign: Set<string>): Map<string, Fallback> {
  const bad = new Map<string, Fallback>();
  const fresh = new Set(commits.map(({ id }) => id));
  for (const { id, parents, brings } of commits) {
    if (!brings.some((blob) => foreign.has(keyOf(blob))) && !parents.some((parent) => bad.has(parent))) continue;
    const [first] = parents;
    bad.set(id, bad.get(first ?? '') ?? { id: first, isNew: fresh.has(first ?? '') });
  }
  return bad;
}

export class HistoryGuard {
  readonly repository: Repository;
  /** A command cloned it, so its history is a stranger's. */
  isClone: boolean;
  /** As it was when it last held nothing of a command's that was not looked at. */
  #accepted = nothing;
  #latest: GitState | undefined;
  /** Versions that were found in the accepted history. */
  readonly #had = new Set<string>();

  constructor(repository: Repository, isClone: boolean) {
    this.repository = repository;
    this.isClone = isClone;
  }

  get isNew(): boolean {
    return this.#accepted === nothing;
  }

  /** Its state, if that has changed since it was accepted. */
  changed(): GitState | undefined {
    this.#latest = readState(this.repository.folder, this.#latest);
    return changedIn(this.#accepted.state, this.#latest).length > 0 ? this.#latest : undefined;
  }

  /** Takes the state for the owner's, if `isOwners` still holds once git has looked at it. */
  async accept(state: GitState, isOwners: () => boolean): Promise<void> {
    const survey = await this.repository.survey(state).catch(() => ({ ...this.#accepted, state }));
    if (isOwners()) this.#accepted = survey;
  }

  /** Those of the blobs that are in neither the accepted index nor the accepted history. */
  async lacks(blobs: Blob[]): Promise<Blob[]> {
    const { tips, staged } = this.#accepted;
    const known = new Set([...this.#had, ...staged.map(keyOf)]);
    let left = blobs.filter((blob) => !known.has(keyOf(blob)));
    // The tips answer most checkouts, and the whole history is slow to read.
    for (const history of [false, true]) {
      if (left.length === 0) break;
      const names = [...new Set(left.map(({ name }) => name))].slice(0, 1000);
      for (const blob of await this.repository.versionsOf(names, tips, history).catch(() => []))
        this.#had.add(keyOf(blob));
      left = left.filter((blob) => !this.#had.has(keyOf(blob)));
    }
    return left;
  }

  /** Looks at what commands did. Whatever cannot be looked at is taken back whole. */
  async review(state: GitState, review: Review): Promise<Findings | 'later'> {
    const { folder } = this.repository;
    const harmless = withoutPrograms(this.#accepted.state, state);
    const disarmed = changedIn(state, harmless).map((name) => `${folder}/${name}`);
    try {
      await writeState(folder, state, harmless);
      const proposal = await this.#judge(await this.repository.survey(harmless), review);
      return { disarmed, ...(proposal && { proposal }) };
    } catch {
      if (review.mayRetry && changedIn(harmless, readState(folder)).length > 0) return 'later';
      await this.#goBack();
      throw new Failure(
        'changed',
        'Git could not read what the command left in .git, so refs and index were put back.',
      );
    }
  }

  async #judge(survey: Survey, review: Review): Promise<Proposal | undefined> {
    const before = this.#accepted;
    if (review.downloaded && this.isNew) this.isClone = true;
    else if (review.downloaded && !(await this.#bringsBack(survey, review)))
      this.#accepted = { ...before, tips: [...before.tips, ...survey.remoteTips] };
    const known = review.downloaded && this.isClone ? survey.tips : this.#accepted.tips;
    const commits = await this.repository.commitsBetween(known, survey.tips);
    const wasStaged = new Set(before.staged.map((entry) => entry.index + keyOf(entry)));
    const staged = survey.staged.filter((entry) => !wasStaged.has(entry.index + keyOf(entry)));
    const blobs = await review.foreign(distinct([...staged, ...commits.flatMap(({ brings }) => brings)]));
    if (blobs.length === 0) {
      this.#accepted = survey;
      return undefined;
    }
    const effect = await this.#effectOf(blobs, before.staged, review);
    // What a clone came with is not the agent's writing. It stays in git, and out of the work tree.
    if (this.isClone) this.#accepted = { ...this.#accepted, tips: known };
    const written = new Set((this.isClone ? await this.lacks(blobs) : blobs).map(keyOf));
    const foreign = new Set(blobs.map(keyOf));
    await this.#keepOut(
      survey,
      badCommits(commits, written),
      staged.filter((entry) => foreign.has(keyOf(entry))),
      written,
    );
    if (written.size > 0) attempt(() => review.written.noteKeptOut(written));
    const left = this.#accepted.state;
    const apply = async (): Promise<void> => {
      const now = readState(this.repository.folder);
      const after = await this.repository.survey(now);
      const isSame =
        `${after.tips}${after.staged.map(keyOf)}` === `${this.#accepted.tips}${this.#accepted.staged.map(keyOf)}`;
      await review.vouchFor(blobs);
      if (this.#accepted.state !== left || !isSame)
        throw new Failure('changed', 'The repository has changed since. Run the command again.');
      await writeState(this.repository.folder, now, survey.state);
      this.#accepted = survey;
    };
    const meanwhile =
      written.size > 0
        ? 'They were taken out of the index, and commits that hold them were taken back. Other changes are still staged.'
        : 'They are left out of the work tree, and git is told to overlook that (skip-worktree).';
    return { effect, meanwhile, apply };
  }

  async #bringsBack({ remoteTips }: Survey, { written: { keptOut }, foreign }: Review): Promise<boolean> {
    if (keptOut.size === 0) return false;
    const commits = await this.repository.commitsBetween(this.#accepted.tips, remoteTips);
    const own = commits.flatMap(({ brings }) => brings).filter((blob) => keptOut.has(keyOf(blob)));
    return (await foreign(own)).length > 0;
  }

  async #keepOut(survey: Survey, bad: Map<string, Fallback>, staged: Staged[], written: Set<string>): Promise<void> {
    const { repository } = this;
    const before = this.#accepted;
    await writeState(repository.folder, survey.state, withoutCommits(before.state, survey.state, bad));
    for (const index of new Set(staged.map((entry) => entry.index))) {
      const own = staged.filter((entry) => entry.index === index);
      const taken = own.filter((entry) => written.has(keyOf(entry)));
      const old = before.staged.filter(
        (entry) => entry.index === index && taken.some(({ name }) => name === entry.name),
      );
      if (taken.length > 0) await repository.restage(index, taken, old);
      const overlooked = own.filter((entry) => !taken.includes(entry)).map(({ name }) => name);
      if (overlooked.length > 0) await repository.overlook(index, overlooked);
    }
    const after = await repository.survey();
    // A tag object or a reftable can still hold on to them.
    if (after.tips.some((tip) => bad.has(tip))) await this.#goBack();
    else this.#accepted = after;
  }

  async #goBack(): Promise<void> {
    const { folder } = this.repository;
    const now = readState(folder);
    // Without its HEAD, a new repository or worktree would no longer be one.
    const heads = [...now].filter(
      ([name, { bytes }]) => /^(?:worktrees\/[^/]+\/)?HEAD$/.test(name) && bytes.includes('ref:'),
    );
    const state = new Map([...heads, ...this.#accepted.state]);
    await writeState(folder, now, state);
    this.#accepted = { ...this.#accepted, state };
  }

  async #effectOf(blobs: Blob[], old: Blob[], { root, hadNetwork, downloaded }: Review): Promise<Proposal['effect']> {
    const some = blobs.slice(0, shown.files);
    const earlier = old.filter(({ name }) => some.some((blob) => blob.name === name));
    const texts = await this.repository.textsOf([...some, ...earlier], shown.bytes);
    const diffs = some.map(({ name }, at) => {
      const [text = '', from] = [texts[at], earlier.findIndex((blob) => blob.name === name)];
      const cut = Buffer.byteLength(text) >= shown.bytes ? '\n@@ TOO LONG: the rest is not shown @@' : '';
      return `@@ ${name} @@\n${diffText(from < 0 ? '' : (texts[some.length + from] ?? ''), text)}${cut}`;
    });
    if (blobs.length > some.length) diffs.push(`@@ ${blobs.length - some.length} more files are not shown @@`);
    const names = [...new Set(blobs.map(({ name }) => name))].slice(0, shown.files);
    const mayBePushed = hadNetwork && !downloaded;
    return {
      kind: 'gitContent',
      root,
      repository: this.repository.folder,
      names,
      diff: diffs.join('\n'),
      ...(mayBePushed && { mayBePushed }),
    };
  }
}
