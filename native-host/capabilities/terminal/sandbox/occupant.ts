// One sandbox in a guarded workspace: its mounts and its settings for git.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Part } from '../../../base/parts.ts';
import type { Activity, Machine, PinnedWorkspace, Protected, Sandbox } from '../../../platform/sandbox.ts';
import { insideJob } from '../../../platform/sandbox.ts';
import { isWithin } from '../../../policy/paths.ts';
import { fileNames } from '../../files/workspace/place.ts';
import { ConfigCopy, type OwnersFile } from '../git/config-copy.ts';
import type { GitPrograms } from '../git/git-programs.ts';
import type { GlobalConfig } from '../git/global-config.ts';
import type { Proposal } from '../git/proposal.ts';
import { type Changes, Coverage } from './coverage.ts';
import { Freezer } from './freezer.ts';
import type { View } from './protection.ts';
import { RecentActivity } from './recent-activity.ts';
import type { Found } from './scan.ts';

export interface RunningSandbox {
  view: View;
  /** What it last ran. */
  command: string;
  /** The process that was launched, while it lives. */
  pid: number | undefined;
  /** Some of what was planted may have stayed in place. */
  planted(quarantined: string[], stuck: string[]): void;
  tell(...parts: Part[]): void;
  propose(proposal: Proposal): void;
  /** It may have read these in a secret file that had no mount. */
  mayHaveRead(values: string[]): void;
  /** Ends it, because the workspace can no longer be guarded. */
  evict(why: string): void;
}

/** What the host has on this system to confine a command with. */
export interface Means {
  sandbox: Sandbox;
  machine: Machine | undefined;
  /** Undefined where git is not installed. */
  git: { programs: GitPrograms; global: GlobalConfig } | undefined;
  /** Where each job gets a folder. */
  run: string;
}

/** Each costs a mount while the command starts. */
const maxConfigCopies = 8;

/**
 * They come after the owner's settings. A sandbox has no editor and no key, and nothing outlives its command.
 * Expiring would make `git gc` fail at a worktree that the sandbox does not show.
 */
const ownSettings = `[core]\neditor = true\n[gc]\nautoDetach = false
reflogExpire = never\nreflogExpireUnreachable = never\nworktreePruneExpire = never\n[maintenance]\nautoDetach = false
[filter "hidden"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true\n`;

const pattern = (name: string): string => `/${name.replace(/[\\*?[]/g, '\\$&').replace(/\s/g, '[[:space:]]')}`;

export class Occupant {
  readonly job: RunningSandbox;
  readonly pins: PinnedWorkspace;
  /** With `given`, which the sandbox reads, and `settings`, which it can write. */
  readonly folder: string;
  readonly coverage: Coverage;
  readonly recent = new RecentActivity(() => this.activity);
  readonly freezer = new Freezer(() => (this.job.pid ? this.#means.sandbox.freeze?.(this.job.pid) : undefined));
  /** The owner signs commits, which the sandbox cannot. */
  signs = false;
  readonly #means: Means;
  readonly #copies = new Map<string, ConfigCopy>();
  #isStarted = false;

  constructor(job: RunningSandbox, paths: Protected[], means: Means) {
    this.job = job;
    this.#means = means;
    this.folder = join(means.run, `job-${randomBytes(6).toString('hex')}`);
    this.pins = means.sandbox.pin(paths);
    this.coverage = new Coverage(this.pins.inodes, job.view, this.recent);
  }

  get activity(): Activity | undefined {
    const { pid, view } = this.job;
    return pid === undefined ? undefined : this.#means.sandbox.activity?.(pid, view.workspace.root);
  }

  /** Whether `start` has work to do before the command may begin. */
  get needsStart(): boolean {
    return this.#copies.size > 0;
  }

  async prepare(found: Map<string, Found>, cwd: string): Promise<void> {
    for (const name of ['given', 'settings']) mkdirSync(join(this.folder, name), { recursive: true, mode: 0o700 });
    const distance = (path: string): number => (isWithin(dirname(dirname(path)), cwd) ? -path.length : path.length);
    const configs = [...this.pins.inodes.keys()].filter((path) => this.#getsCopy(found.get(path)));
    for (const path of configs.sort((a, b) => distance(a) - distance(b))) this.#copyOf(path);
    await this.#writeGitSettings();
  }

  /** Once the sandbox stands, and before its command begins. A config that gets no copy stays read-only. */
  async start(): Promise<void> {
    await Promise.allSettled([...this.#copies.keys()].map((path) => this.#cover({ path, protection: 'readOnly' })));
    this.#isStarted = true;
  }

  canWrite(path: string): boolean {
    const { workspace, outer } = this.job.view;
    if (!workspace.write || !(isWithin(workspace.root, path) || (outer && isWithin(outer.common, path)))) return false;
    return !this.coverage.holds(path);
  }

  /**
   * Mounts anew over what was replaced from outside, and over what the owner has added. Returns the changed secret
   * files that it may have read meanwhile.
   */
  async protect(protectedPaths: () => Protected[], found: Map<string, Found>, changed: Changes): Promise<string[]> {
    this.coverage.forgetReplaced(found);
    const due = this.coverage.due(found, changed);
    const secrets = [...found.values()].filter(({ path, secret }) => secret && changed.all.has(path));
    if (due.size === 0 && secrets.length === 0) return [];
    const all = protectedPaths();
    const wanted = all.filter(({ path, protection }) => protection !== 'fixed' && due.has(path));
    this.coverage.settle(
      due,
      wanted.map(({ path }) => path),
    );
    if (!this.needsStart || this.#isStarted) await this.#coverAll(wanted, found);
    const isHidden = (path: string): boolean =>
      all.some((item) => item.protection === 'hidden' && isWithin(item.path, path));
    return secrets.map(({ path }) => path).filter((path) => isHidden(path) && !this.coverage.holds(path));
  }

  /** Passes on what it has set in its copies of git's config. */
  async settleConfigs(owners: OwnersFile): Promise<void> {
    for (const copy of this.#copies.values()) {
      const { refused, proposal } = await copy.settle(this.job.view.workspace.root, owners).catch(() => {
        this.job.tell("The command's changes to git's config could not be saved.");
        return { refused: [], proposal: undefined };
      });
      const why = "These git settings were not saved, since git's config keeps only those that can run no program:";
      if (refused.length > 0) this.job.tell(why, fileNames(refused.slice(0, 20).join('\n')));
      if (proposal) this.job.propose(proposal);
    }
  }

  close(): void {
    this.pins.close();
    // The reply does not wait for this, which takes 2 ms. The next host clears what is left.
    rm(this.folder, { recursive: true, force: true }).catch(() => {});
  }

  #getsCopy(item: Found | undefined): boolean {
    const isConfig = item?.role === 'gitControl' && basename(item.path) === 'config' && item.stats?.isFile() === true;
    return isConfig && this.job.view.git && !this.job.view.leavesConfig && this.#means.machine !== undefined;
  }

  #copyOf(path: string): void {
    const { git } = this.#means;
    if (!git || this.#copies.has(path) || this.#copies.size >= maxConfigCopies) return;
    const copy = new ConfigCopy(
      path,
      join(this.folder, 'settings', `${this.#copies.size}`),
      this.#means.run,
      git.programs,
    );
    copy.create();
    this.#copies.set(path, copy);
  }

  async #coverAll(wanted: Protected[], found: Map<string, Found>): Promise<void> {
    if (this.job.pid === undefined || wanted.length === 0) return;
    try {
      for (const item of wanted) {
        if (this.#getsCopy(found.get(item.path))) this.#copyOf(item.path);
        if (!(await this.#cover(item))) continue;
        const stats = found.get(item.path)?.stats;
        const isLate = !this.freezer.predates(stats) && !this.recent.sleptThrough(stats);
        this.coverage.covered(item.path, isLate);
        if (isLate && item.protection === 'hidden') this.pins.remindWatchers?.(item.path);
      }
      await this.#writeGitSettings();
    } catch {
      this.job.evict('A protected file was replaced from outside, and the sandbox could not cover the new one.');
    }
  }

  async #cover(item: Protected): Promise<boolean> {
    const { machine } = this.#means;
    const { pid } = this.job;
    if (pid === undefined) return false;
    if (!machine || !this.pins.cover) throw new Error('This system cannot add a mount.');
    const copy = this.#copies.get(item.path)?.copy;
    const linkTo = copy && `${insideJob.settings}/${basename(copy)}`;
    return this.pins.cover(item, { pid, machine, folder: this.folder, linkTo });
  }

  /** They also make git pass over hidden files, and see tracked ones as unchanged. */
  async #writeGitSettings(): Promise<void> {
    const { hidden, standIns } = this.pins;
    const shared = await this.#means.git?.global.shared(insideJob.given, {
      excludes: [...hidden.values()].map(pattern).join('\n'),
      attributes: standIns.map((name) => `${pattern(name)} filter=hidden`).join('\n'),
    });
    this.signs = shared?.signs ?? false;
    for (const [name, text] of shared?.files ?? []) {
      writeFileSync(join(this.folder, 'given', name), name === 'config' ? text + ownSettings : text, { mode: 0o600 });
    }
  }
}
