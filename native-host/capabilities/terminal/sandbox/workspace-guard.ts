// Watches one workspace while commands run in it, for what the read-only mounts cannot stop. A protected file is judged
// by who can have written it, and then by whether the owner has had that content under that name.

import { chmodSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import pLimit from 'p-limit';
import { foldersAbove } from '../../../platform/paths.ts';
import { remotesIn, standingOf } from '../../../policy/git-settings.ts';
import { isAutoRunPath, isPackagePath, isSecretPath, isWithin } from '../../../policy/paths.ts';
import { blobId } from '../../files/git/index-file.ts';
import { namesIn } from '../../files/git/state.ts';
import type { Clones } from '../git/clones.ts';
import { changesBetween } from '../git/config-copy.ts';
import type { GitPrograms } from '../git/git-programs.ts';
import { hasHooks, isPlainCommondir, isPlainConfig, isPlainPointer } from '../git/new-repository.ts';
import { type Blob, keyOf } from '../git/repository.ts';
import { blobsOf, putVersion, type Version, versionOf } from './known-files.ts';
import { type Means, Occupant, type RunningSandbox } from './occupant.ts';
import { nameInGit, protectedPaths } from './protection.ts';
import type { Quarantine } from './quarantine.ts';
import { Repositories } from './repositories.ts';
import type { Found } from './scan.ts';
import { uncoveredValues } from './uncovered-secrets.ts';
import { WorkspaceSurvey } from './workspace-survey.ts';

const minSweepGapMs = 300;
const maxWithheld = 1000;
/** From a program's creating a file to its writing the content. */
const maxEmptyMs = 200;

interface Changed extends Found {
  version: Version;
  blobs: Blob[];
}

/** A file that went to quarantine, alone or with the folder `top`, and comes back if the owner approves its commit. */
interface Withheld extends Changed {
  top: string;
  inItsPlace: Version | undefined;
}

export class WorkspaceGuard {
  readonly #root: string;
  readonly #survey: WorkspaceSurvey;
  readonly #quarantine: Quarantine;
  readonly #repositories: Repositories;
  readonly #occupants = new Map<RunningSandbox, Occupant>();
  /** Places that are being written with the owner's leave. */
  readonly #permitted = new Set<string[]>();
  /** What is there by right. */
  #known = new Map<string, Version>();
  /** The changes that could not be judged yet. Whoever may have made one stays a suspect, even asleep. */
  #unjudged = new Map<string, Occupant[]>();
  #withheld: Withheld[] = [];
  #git: GitPrograms | undefined;
  readonly #queue = pLimit(1);
  /** One that a change has called for, until it begins. */
  #nextCheck: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #gapMs = minSweepGapMs;

  constructor(root: string, quarantine: Quarantine, clones: Clones) {
    this.#root = root;
    this.#survey = new WorkspaceSurvey(root, (path) => this.#onChange(path));
    this.#quarantine = quarantine;
    this.#repositories = new Repositories(root, clones, (work) => this.#inTurn(work));
    this.#repositories.approved = (blobs) => this.#bringBack(blobs);
  }

  admit(job: RunningSandbox, cwd: string, means: Means): Promise<Occupant> {
    return this.#inTurn(async () => {
      this.#git = means.git?.programs;
      this.#survey.outer = job.view.outer?.common;
      const found = await this.#sweep();
      const occupant = new Occupant(job, protectedPaths(found, job.view), means);
      try {
        await this.#repositories.admit(occupant, [...this.#occupants.values()]);
        await occupant.prepare(found, cwd);
      } catch (error) {
        occupant.close();
        throw error;
      }
      this.#occupants.set(job, occupant);
      return occupant;
    });
  }

  /** Called once all of the sandbox's processes are gone. */
  dismiss(job: RunningSandbox): Promise<void> {
    return this.#inTurn(async () => {
      await this.#checkOrEvict();
      this.#occupants.get(job)?.close();
      this.#occupants.delete(job);
    });
  }

  check(): Promise<void> {
    return this.#inTurn(() => this.#checkOrEvict());
  }

  /** What appears at `paths` until `done` is the owner's wish. */
  permit(paths: string[], done: Promise<unknown>): void {
    const permit = paths.filter((path) => isWithin(this.#root, path));
    if (this.#occupants.size === 0 || permit.length === 0) return;
    this.#permitted.add(permit);
    const checked = Promise.allSettled([done])
      .then(() => this.check())
      .then(() => this.#permitted.delete(permit));
    // The write takes the mount off, at a time that the agent knows.
    if (permit.some((path) => this.#known.has(path) || isAutoRunPath(path) || isSecretPath(path)))
      for (const one of this.#occupants.values()) one.freezer.holdUntil(checked);
  }

  /** Whether undo may take the protected file that is there now for one that the owner had. */
  stands(path: string, matches: (bytes: Buffer) => boolean): boolean {
    const bytes = this.#known.get(path)?.bytes;
    return this.#occupants.size === 0 || (bytes !== undefined && matches(bytes));
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue(work).finally(() => {
      if (this.#occupants.size > 0) this.#timer ??= setTimeout(() => this.#onTimer(), this.#gapMs).unref();
    });
  }

  /** A watcher in a sandbox hears of a save when the host does, so it is stopped until the new file has its mount. */
  #onChange(path: string): void {
    const uncovered = [...this.#occupants.values()].filter((one) => one.coverage.isUncovered(path));
    if (uncovered.length === 0) return;
    this.#nextCheck ??= this.#inTurn(() => {
      this.#nextCheck = undefined;
      return this.#checkOrEvict();
    });
    // To stop one that sleeps would wake it, and put the owner's changes in doubt.
    for (const one of uncovered)
      if (one.freezer.isFrozen || !one.recent.hasSleptSinceLook) one.freezer.holdUntil(this.#nextCheck);
  }

  #onTimer(): void {
    this.#timer = undefined;
    void this.check();
  }

  async #checkOrEvict(): Promise<void> {
    if (this.#occupants.size === 0) return;
    const look = async (): Promise<unknown> => {
      // Any other folder that a command closes goes to quarantine whole.
      const { mode } = statSync(this.#root);
      if ((mode & 0o500) !== 0o500) chmodSync(this.#root, mode | 0o500);
      return this.#sweep();
    };
    try {
      // A command can close the folder in the middle of the first look.
      await look().catch(look);
    } catch {
      for (const job of this.#occupants.keys()) job.evict('The workspace could not be checked for planted files.');
    }
  }

  /** Sets aside what is planted, and returns what rightly remains. With no sandbox, everything is the owner's. */
  async #sweep(): Promise<Map<string, Found>> {
    const occupants = [...this.#occupants.values()];
    const started = performance.now();
    for (const one of occupants) one.recent.sample();
    let found = await this.#survey.scan(this.#git);
    // A large workspace is checked less often, so that an open terminal does not keep the host busy.
    this.#gapMs = Math.max(minSweepGapMs, 20 * (performance.now() - started));
    const versions = new Map([...found].map(([path, item]) => [path, versionOf(item, this.#known.get(path))]));
    for (const one of occupants) {
      one.recent.note();
      one.coverage.forgetReplaced(found);
    }

    const changed = [...found.values()].flatMap((item): Changed[] => {
      const version = versions.get(item.path);
      if (!version || version === this.#known.get(item.path)) return [];
      return [
        {
          ...item,
          version,
          blobs: item.role === 'autoRun' ? blobsOf(nameInGit(item.path, found, this.#root), version) : [],
        },
      ];
    });
    const doubted = changed.filter((item) => this.#suspects(item).length > 0);
    for (const item of changed) if (!doubted.includes(item)) this.#repositories.saw(item.blobs);

    // Git's own files come first: git is about to be asked about the others.
    const controls: Changed[] = [];
    for (const item of doubted)
      if (item.role !== 'autoRun' && !(await this.#isPlainGit(item, found))) controls.push(item);
    await this.#setAside(controls, changed, found, versions);
    if (this.#git) this.#repositories.follow(found, this.#survey.named, occupants, this.#git);
    await this.#repositories.check(occupants);
    const files = await this.#plantedFiles(
      doubted.filter(({ role, path }) => role === 'autoRun' && found.has(path)),
      versions,
    );
    await this.#setAside(files, changed, found, versions);

    this.#known = versions;
    for (const one of occupants)
      if (!one.activity?.runsGit) await one.settleConfigs((path) => versions.get(path)?.bytes);
    // What was put back is another file than the one that was found.
    if (controls.length + files.length > 0) {
      const again = await this.#survey.scan(this.#git);
      found = new Map([...again].filter(([path]) => versions.has(path)));
    }
    const paths = changed.map(({ path }) => path);
    const changes = { all: new Set(paths), permitted: new Set(paths.filter((path) => this.#isPermitted(path))) };
    const uncovered = new Map<RunningSandbox, string[]>();
    for (const one of occupants)
      uncovered.set(one.job, await one.protect(() => protectedPaths(found, one.job.view), found, changes));
    const mayBeAgents = (path: string): boolean => occupants.some((one) => one.coverage.mayOwn(path));
    // Whose it is cannot be told before it has content, and then it comes up again.
    const hadContent = (path: string): boolean =>
      Boolean(found.get(path)?.stats?.size || versions.get(path)?.bytes?.length);
    for (const [job, secrets] of uncovered)
      for (const path of secrets.filter(hadContent)) job.mayHaveRead(uncoveredValues(path, mayBeAgents(path)));
    return found;
  }

  #isPermitted(path: string): boolean {
    return [...this.#permitted].flat().some((permit) => isWithin(permit, path) || isWithin(path, permit));
  }

  /** The sandboxes that can have made this change. */
  #suspects(item: Changed): Occupant[] {
    const { path, role, version } = item;
    if (!role || this.#isPermitted(path)) return [];
    // A mount covers one name of a file.
    const isLinked = version.hasOtherNames || this.#known.get(path)?.hasOtherNames;
    const isAble = (one: Occupant): boolean =>
      isLinked ? one.job.view.workspace.write : one.canWrite(path) && !one.coverage.isSave(item);
    const earlier = this.#unjudged.get(path) ?? [];
    return [...this.#occupants.values()].filter((one) => earlier.includes(one) || (one.recent.hasRun && isAble(one)));
  }

  async #isPlainGit(item: Changed, found: Map<string, Found>): Promise<boolean> {
    const { path, role, stats, version } = item;
    const above = [...foldersAbove(path, '/')];
    const isInKnownGit = above.some((place) => place.endsWith('/.git') && this.#known.has(place));
    if (role === 'closed' || version.isLink) return false;
    if (!isInKnownGit && !this.#suspects(item).some(({ job }) => job.view.git)) return false;
    if (stats?.isDirectory())
      return role === 'git' || (basename(path) === 'hooks' && (path.includes('/.git/') || !hasHooks(path)));
    const text = version.bytes?.toString();
    if (text === undefined) return false;
    if (role === 'git') {
      const repositories = above
        .slice(1)
        .map((folder) => `${folder}/.git`)
        .filter((git) => found.get(git)?.stats?.isDirectory());
      return isPlainPointer(path, text, [...repositories, ...(this.#survey.outer ? [this.#survey.outer] : [])]);
    }
    if (basename(path) === 'commondir') return isPlainCommondir(path, text);
    const settings = basename(path) === 'config' && (await this.#git?.parse(text).catch(() => undefined));
    if (!settings) return false;
    if (isPlainConfig(path, settings, this.#root)) return true;
    // The owner's git has replaced a config that holds more than a new one would.
    const old = await this.#git?.parse(this.#known.get(path)?.bytes ?? '').catch(() => []);
    return changesBetween(old ?? [], settings).every(({ key, values }) =>
      values.every((value) => standingOf({ key, value }, remotesIn(settings)) !== 'refused'),
    );
  }

  /** What cannot be judged yet is left out of `versions`, and so comes up again. */
  async #plantedFiles(doubted: Changed[], versions: Map<string, Version>): Promise<Changed[]> {
    // Git writes a file before the refs that show where it came from, and creates it empty. So does the owner's git.
    const isBeingWritten = (item: Changed): boolean => {
      const isEmpty = item.stats?.isFile() === true && item.stats.size === 0;
      const isJustMade = isEmpty && Date.now() - (item.stats?.ctimeMs ?? 0) < maxEmptyMs;
      return this.#suspects(item).every(
        ({ job, activity }) => activity && (isJustMade || (activity.runsGit && (job.view.downloads || isEmpty))),
      );
    };
    // A new folder is judged by what comes to be in it.
    const isEmptyFolder = ({ path, stats }: Changed): boolean =>
      stats?.isDirectory() === true && namesIn(path).length === 0;
    for (const { path } of doubted.filter(isEmptyFolder)) versions.delete(path);
    const files = doubted.filter((item) => {
      if (!isBeingWritten(item)) return !item.stats?.isDirectory() || isPackagePath(dirname(item.path));
      const old = this.#known.get(item.path);
      if (old) versions.set(item.path, old);
      else versions.delete(item.path);
      return false;
    });
    const unjudged = doubted.filter(({ path, version }) => versions.get(path) !== version);
    this.#unjudged = new Map(unjudged.map((item) => [item.path, this.#suspects(item)]));
    if (files.length > 0) await this.#repositories.readOwners([...this.#occupants.values()]);
    const foreign = new Set((await this.#repositories.foreign(files.flatMap(({ blobs }) => blobs))).map(keyOf));
    const planted = files.filter(({ blobs }) => blobs.every((blob) => foreign.has(keyOf(blob))));
    // A new folder goes whole if nothing in it may stay.
    const holdsOnlyPlanted = ({ path }: Changed): boolean => {
      const inside = doubted.filter((item) => item.path.startsWith(`${path}/`) && !item.stats?.isDirectory());
      return inside.length > 0 && inside.every((item) => planted.includes(item) && !this.#known.has(item.path));
    };
    const isNewFolder = ({ path, stats }: Changed): boolean => stats?.isDirectory() === true && !this.#known.has(path);
    return planted.length > 0
      ? [...doubted.filter((item) => isNewFolder(item) && holdsOnlyPlanted(item)), ...planted]
      : [];
  }

  /** Moves them to quarantine, and puts back what they replaced. */
  async #setAside(
    planted: Changed[],
    changed: Changed[],
    found: Map<string, Found>,
    versions: Map<string, Version>,
  ): Promise<void> {
    if (planted.length === 0) return;
    const all = new Set(planted.map(({ path }) => path));
    const topOf = (path: string): string | undefined =>
      [path, ...foldersAbove(path, '/')].findLast((up) => all.has(up));
    const tops = [...all].filter((path) => topOf(path) === path);
    const writers = [...this.#occupants.values()].filter(({ job }) => job.view.workspace.write);
    const awake = writers.some(({ recent }) => recent.hasRun) ? writers.filter(({ recent }) => recent.hasRun) : writers;
    const command = awake
      .map(({ job }) => job.command)
      .filter(Boolean)
      .join('\n');
    const replaced = (path: string): string | undefined => {
      const bytes = this.#known.get(path)?.bytes;
      return bytes && blobId(bytes);
    };
    const quarantined: string[] = [];
    for (const folder of this.#survey.folders) {
      const inside = tops.filter((path) => isWithin(folder, path));
      if (inside.length > 0) quarantined.push(...(await this.#quarantine.take(folder, inside, command, replaced)));
    }
    const remaining = await this.#survey.scan(this.#git);
    const stuck = tops.filter((path) => !quarantined.includes(path) && remaining.has(path));
    for (const path of found.keys()) if (topOf(path)) for (const map of [found, versions]) map.delete(path);
    for (const path of quarantined) {
      const old = this.#known.get(path);
      if (old?.bytes) await putVersion(path, old).then(() => versions.set(path, old));
    }
    for (const item of changed) {
      const top = item.blobs.length > 0 && topOf(item.path);
      if (top) this.#withheld.push({ ...item, top, inItsPlace: versions.get(item.path) });
    }
    this.#withheld = this.#withheld.slice(-maxWithheld);
    for (const { job } of awake) job.planted(quarantined, stuck);
    if (stuck.length > 0)
      for (const { job } of writers) job.evict('Something that it created could not be moved to quarantine.');
  }

  async #bringBack(approved: Blob[]): Promise<void> {
    const keys = new Set(approved.map(keyOf));
    const wanted = this.#withheld.filter(({ blobs }) => blobs.some((blob) => keys.has(keyOf(blob))));
    this.#withheld = this.#withheld.filter((item) => !wanted.includes(item));
    for (const { path, version, inItsPlace, top } of wanted.toReversed()) {
      if (this.#known.get(path) !== inItsPlace) continue;
      await putVersion(path, version);
      this.#known.set(path, version);
      const held = this.#quarantine.list().find((item) => item.path === top);
      if (held && !this.#withheld.some((item) => item.top === top)) this.#quarantine.discard(held);
    }
  }
}
