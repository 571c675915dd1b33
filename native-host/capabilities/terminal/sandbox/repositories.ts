// The repositories of one workspace, and the versions of protected files that the owner has had in it.
import { basename, dirname } from 'node:path';
import { Failure } from '../../../../protocol/errors.ts';
import { foldersAbove } from '../../../platform/paths.ts';
import { isWithin } from '../../../policy/paths.ts';
import { readFile } from '../../files/git/state.ts';
import { fileNames } from '../../files/workspace/place.ts';
import type { Clones } from '../git/clones.ts';
import type { GitPrograms } from '../git/git-programs.ts';
import { HistoryGuard } from '../git/history-guard.ts';
import { hasHooks } from '../git/new-repository.ts';
import { type Blob, keyOf, Repository } from '../git/repository.ts';
import type { Occupant } from './occupant.ts';
import type { Found } from './scan.ts';

/** How long a git that is still running is left to finish before its work is looked at. */
const patienceMs = 60_000;

interface Watched {
  guard: HistoryGuard;
  /** The sandboxes that may have changed it since it was last looked at. */
  writers: Set<Occupant>;
  waitingSince?: number | undefined;
}

export class Repositories {
  /** Called with what the owner has just approved. */
  approved: (blobs: Blob[]) => Promise<void> = async () => {};
  readonly #root: string;
  readonly #clones: Clones;
  readonly #inTurn: (work: () => Promise<void>) => Promise<void>;
  readonly #watched = new Map<string, Watched>();
  readonly #seen = new Set<string>();
  #found = new Map<string, Found>();
  #named: string[] = [];

  constructor(root: string, clones: Clones, inTurn: (work: () => Promise<void>) => Promise<void>) {
    this.#root = root;
    this.#clones = clones;
    this.#inTurn = inTurn;
  }

  /** These have stood in a work tree by right. */
  saw(blobs: Blob[]): void {
    for (const blob of blobs) this.#seen.add(keyOf(blob));
  }

  /** Those of the blobs that the owner never had under their names. */
  async foreign(blobs: Blob[]): Promise<Blob[]> {
    let left = blobs.filter((blob) => !this.#seen.has(keyOf(blob)));
    for (const [folder, { guard }] of this.#watched) {
      const approved = this.#clones.approvedIn(folder) ?? [];
      if (left.length === 0) break;
      left = guard.isClone ? left.filter((blob) => !approved.includes(keyOf(blob))) : await guard.lacks(left);
    }
    return left;
  }

  /** Brings the list up to date, and notes who may have written where. */
  follow(found: Map<string, Found>, named: string[], occupants: Occupant[], git: GitPrograms): void {
    this.#named = named;
    this.#found = found;
    const folders = new Set(
      [...found.values()].flatMap(({ path, role, stats }) => {
        if (role === 'git') return stats?.isDirectory() ? path : [];
        return role === 'gitControl' && basename(path) === 'config' ? dirname(path) : [];
      }),
    );
    for (const folder of this.#watched.keys()) if (!folders.has(folder)) this.#watched.delete(folder);
    for (const folder of folders) {
      const watched = this.#watched.get(folder) ?? this.#watch(folder, git);
      for (const one of occupants) if (one.recent.hasRun && one.canWrite(folder)) watched.writers.add(one);
    }
  }

  /** `occupants` are those that remain. One that has ended can still be among a repository's writers. */
  async check(occupants: Occupant[]): Promise<void> {
    // The owner's changes come first, since they count when a command's are judged.
    for (const [folder, watched] of [...this.#watched].sort(([, a], [, b]) => a.writers.size - b.writers.size)) {
      const { guard, writers } = watched;
      const able = occupants.filter((one) => one.canWrite(folder));
      if (writers.size > 0) await this.#review(watched);
      else if (able.length > 0) {
        const state = guard.changed();
        if (state) await guard.accept(state, () => able.every((one) => one.recent.isStillAsleep));
      }
    }
  }

  /** Reads the history that no sandbox can change. That takes processes, so it waits until a file is in doubt. */
  async readOwners(occupants: Occupant[]): Promise<void> {
    for (const [folder, { guard, writers }] of this.#watched) {
      const state = writers.size === 0 && !occupants.some((one) => one.canWrite(folder)) && guard.changed();
      if (state) await guard.accept(state, () => true);
    }
  }

  /** Takes stock of what a sandbox that is about to start could change. */
  async admit(occupant: Occupant, others: Occupant[]): Promise<void> {
    for (const [folder, { guard, writers }] of this.#watched) {
      const isNeeded = writers.size === 0 && (occupant.canWrite(folder) || occupant.job.view.git);
      const state = isNeeded && guard.changed();
      if (state)
        await guard.accept(state, () => others.every((one) => !one.canWrite(folder) || one.recent.isStillAsleep));
    }
  }

  #watch(folder: string, git: GitPrograms): Watched {
    const repository = new Repository(folder, git);
    repository.alsoProtected = (name) => this.#isProtected(dirname(folder), name);
    const guard = new HistoryGuard(repository, this.#clones.approvedIn(folder) !== undefined);
    const watched = { guard, writers: new Set<Occupant>() };
    this.#watched.set(folder, watched);
    return watched;
  }

  /** A commit can add a file to a protected folder, or the folder itself, without the work tree showing it. */
  #isProtected(workTree: string, name: string): boolean {
    const path = `${workTree}/${name}`;
    return [path, ...foldersAbove(path, workTree)].some(
      (place) => this.#found.get(place)?.role === 'autoRun' || this.#named.includes(place),
    );
  }

  async #review(watched: Watched): Promise<void> {
    const { guard } = watched;
    const { folder } = guard.repository;
    const state = guard.changed();
    const writers = [...watched.writers];
    const downloads = writers.every(({ job }) => job.view.downloads);
    const isPatient = (): boolean => downloads || Date.now() - (watched.waitingSince ?? 0) < patienceMs;
    watched.waitingSince = state ? (watched.waitingSince ?? Date.now()) : undefined;
    if (state && isPatient() && writers.some(({ activity }) => activity?.runsGit)) return;
    const tell = (...parts: Parameters<Occupant['job']['tell']>): void => writers.at(-1)?.job.tell(...parts);
    try {
      const findings =
        state &&
        (await guard.review(state, {
          root: this.#root,
          downloaded: downloads && (guard.isNew || this.#hasOnlyRemotes(folder, writers)),
          mayRetry: isPatient() && writers.some(({ job }) => job.pid !== undefined),
          hadNetwork: writers.some(({ job }) => job.view.network),
          written: this.#clones,
          foreign: (blobs) => this.foreign(blobs),
          vouchFor: async (blobs) => {
            this.saw(blobs);
            if (guard.isClone) this.#clones.note(folder, blobs.map(keyOf));
            await this.approved(blobs);
          },
        }));
      if (findings === 'later') return;
      if (guard.isClone) this.#clones.note(folder);
      const { disarmed = [], proposal } = findings ?? {};
      const why = "Steps that the owner's own git would run or follow were taken out of these:";
      if (disarmed.length > 0) tell(why, fileNames(disarmed.slice(0, 20).join('\n')));
      if (proposal) writers.at(-1)?.job.propose({ ...proposal, apply: () => this.#inTurn(proposal.apply) });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      tell(error.message);
    }
    watched.waitingSince = undefined;
    watched.writers.clear();
  }

  /** Whether a fetch could have taken commits from nowhere but the repository's remotes, and run no hook. */
  #hasOnlyRemotes(folder: string, writers: Occupant[]): boolean {
    const config = readFile(`${folder}/config`)?.toString() ?? '';
    const isRemote = (name: string): boolean => config.includes(`[remote "${name}"]`);
    const local = [...config.matchAll(/^\s*url\s*=\s*(\S+)/gm)].some(
      ([, url = '']) => !url.includes(':') && (!url.startsWith('/') || isWithin(this.#root, url)),
    );
    const hooked = /hookspath/i.test(config) || hasHooks(`${folder}/hooks`);
    return !local && !hooked && writers.every(({ job }) => job.view.downloads?.from.every(isRemote));
  }
}
