// Prepares the sandbox for each command and terminal, and ends those that the owner no longer allows.

import { join } from 'node:path';
import { abortFailure, deferred } from '../../../../protocol/async.ts';
import { Failure } from '../../../../protocol/errors.ts';
import type { QuarantinedView } from '../../../../protocol/quarantine.ts';
import type { Home } from '../../../base/home.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { pausedFailure } from '../../../kernel/ruling.ts';
import type { Session } from '../../../kernel/sessions.ts';
import { platform } from '../../../platform/index.ts';
import { realPath } from '../../../platform/paths.ts';
import { markName } from '../../../platform/process-groups.ts';
import { baseEnvironment, findProgram } from '../../../platform/programs.ts';
import type { ClientMounts, Launch, NoSandbox, Sandbox, Setting } from '../../../platform/sandbox.ts';
import { unconfined } from '../../../platform/sandbox.ts';
import { namesTmp } from '../../../policy/command-tmp.ts';
import type { CommandEffect } from '../../../policy/commands.ts';
import { isWithin } from '../../../policy/paths.ts';
import { Clones } from '../git/clones.ts';
import { GitPrograms } from '../git/git-programs.ts';
import { GlobalConfig } from '../git/global-config.ts';
import { passingOver } from '../git/hidden-files.ts';
import { Bridges } from './bridges.ts';
import { Caches } from './caches.ts';
import { trackedAmong } from './git.ts';
import { Job } from './job.ts';
import { Link, removeStaleLinks } from './link.ts';
import { Machines } from './machines.ts';
import { npmRegistry } from './npm.ts';
import type { Means } from './occupant.ts';
import { holdUntil, Pipes } from './pipes.ts';
import { Quarantine } from './quarantine.ts';
import { gitUseOf, viewOf } from './view.ts';
import { WorkspaceGuard } from './workspace-guard.ts';

export interface Order {
  session: Session;
  effect: CommandEffect;
  /** The arguments for bash. */
  args: string[];
  env: Record<string, string>;
  /** A terminal, with the ports that it serves. */
  terminal?: { ports: number[] };
  /** A whole client under `chaperone run`. It shares nothing with commands, and `fill` adds to its link. */
  client?: ClientMounts & { fill(link: Link): void };
}

interface Machine {
  sandbox: Sandbox | NoSandbox;
  env: Record<string, string>;
  bash: string;
  git: Means['git'];
}

const maxJobs = 32;
const quarantineShown = { items: 10, length: 8000 };

export class Runner {
  readonly quarantine: Quarantine;
  readonly bridges = new Bridges();
  readonly pipes: Pipes;
  readonly #machines: Machines;
  readonly #caches: Caches;
  readonly #clones: Clones;
  readonly #home: Home;
  readonly #kernel: Kernel;
  readonly #dataHome: string;
  readonly #guards = new Map<string, WorkspaceGuard>();
  /** Each with the names of the owner's variables that it was given. */
  readonly #jobs = new Map<Job, string[]>();
  #machine: { roots: string; found: Promise<Machine> } | undefined;
  #quarantined: QuarantinedView[] | undefined;

  constructor(home: Home, kernel: Kernel) {
    this.#home = home;
    this.#kernel = kernel;
    this.#dataHome = realPath(home.root);
    removeStaleLinks(home);
    this.pipes = new Pipes(home.run);
    this.#machines = new Machines(home, this.bridges, () => kernel.config.lastGood.limits);
    this.#caches = new Caches(home);
    this.#clones = new Clones(join(realPath(home.state), 'clones.json'));
    this.quarantine = new Quarantine(home);
    this.quarantine.changed.on(() => {
      this.#quarantined = undefined;
    });
    kernel.changed.on(() => this.#review());
  }

  /** The latest things in quarantine. */
  get quarantined(): QuarantinedView[] {
    const { quarantine } = this;
    this.#quarantined ??= quarantine
      .list()
      .slice(0, quarantineShown.items)
      .map((quarantined) => quarantine.view(quarantined, quarantineShown.length));
    return this.#quarantined;
  }

  async settleQuarantined(id: string, restore: boolean): Promise<void> {
    const quarantined = this.quarantine.find(id);
    if (!restore) return this.quarantine.discard(quarantined);
    const done = deferred<void>();
    this.permit([quarantined.path], done.promise);
    await this.quarantine.restore(quarantined).finally(done.resolve);
  }

  /** What appears at `paths` until `done` has passed the gate, and is no command's doing. */
  permit(paths: string[], done: Promise<unknown>): void {
    for (const guard of this.#guards.values()) guard.permit(paths, done);
  }

  /** Whether undo may take this content of a protected file for the owner's. */
  stands(root: string, path: string, matches: (bytes: Buffer) => boolean): boolean {
    return this.#guards.get(root)?.stands(path, matches) ?? true;
  }

  /** The ports that answer on the loopback which this agent's commands share. */
  openPorts(session: Session, root: string): number[] {
    const running = [...this.#jobs.keys()].filter(
      (job) => job.session === session && job.view.workspace.root === root && !job.effect.network,
    );
    return [...new Set(running.flatMap(({ pid, sandbox }) => (pid && sandbox?.ports?.(pid)) || []))];
  }

  async git(): Promise<GitPrograms | undefined> {
    return (await this.#survey()).git?.programs;
  }

  async whyNoSandbox(): Promise<string | undefined> {
    const { sandbox } = await this.#survey();
    return sandbox.works ? undefined : sandbox.problem;
  }

  /** The caller starts `launch`, attaches it to the job, and finishes the job whatever happens. */
  async prepare(order: Order): Promise<{ job: Job; launch: Launch }> {
    const { session, effect } = order;
    const machine = await this.#survey();
    if (this.#jobs.size >= maxJobs)
      throw new Failure('limit', `${maxJobs} commands and terminals are running already.`);
    const config = this.#kernel.configFor();
    const view = viewOf(effect, config, this.#dataHome);
    if (!view) throw new Failure('denied', 'This folder is in no workspace that runs commands.');
    const { root } = view.workspace;
    const guard = this.#guards.get(root) ?? new WorkspaceGuard(root, this.quarantine, this.#clones);
    this.#guards.set(root, guard);

    const job = new Job(session, effect, { ...view, ...gitUseOf(effect, root) }, guard, this.#kernel);
    this.#jobs.set(job, config.commands.env);
    job.ended.addEventListener('abort', () => this.#jobs.delete(job));
    session.ended.addEventListener('abort', () => job.stop(abortFailure(session.ended)), { signal: job.ended });
    try {
      const declared = config.commands.env.flatMap((name) => {
        const value = process.env[name];
        return value === undefined ? [] : [[name, value]];
      });
      const env = { ...machine.env, ...order.env, ...Object.fromEntries(declared) };
      const setting: Setting = { bash: machine.bash, args: order.args, cwd: effect.cwd, env };
      if (effect.unsandboxed) return { job, launch: unconfined({ ...setting, env: { ...env, [markName]: job.mark } }) };
      return { job, launch: await this.#confine(job, guard, order, machine, setting) };
    } catch (error) {
      await job.finish();
      throw error;
    }
  }

  /** Waits until every job is gone and what it planted is set aside. */
  async close(): Promise<void> {
    await Promise.all([...this.#jobs.keys()].map((job) => job.end(new Failure('cancelled', 'The host is stopping.'))));
  }

  async #confine(
    job: Job,
    guard: WorkspaceGuard,
    { terminal, client }: Order,
    machine: Machine,
    setting: Setting,
  ): Promise<Launch> {
    const { sandbox } = machine;
    if (!sandbox.works) throw new Failure('denied', sandbox.problem);
    job.sandbox = sandbox;
    const { network, secrets } = job.effect;
    const workspace = job.view.workspace.root;
    const shared = await this.#machines.of(job.session, workspace, sandbox, machine.bash);
    // A proxy on the shared loopback would be every command's, and a shared HOME holds what others left there to run.
    const isPlain = !network && !secrets;
    const shares =
      shared && !client ? { loopback: !network, tmp: isPlain || namesTmp(job.command), home: isPlain } : {};
    const served = terminal?.ports ?? [];
    const isServed = served.length > 0 || this.bridges.portsOf(workspace).length > 0;
    let link: Link | undefined;
    // A link costs the start of a Node process, so a plain command has none.
    if (network || (!shares.loopback && (terminal || isServed))) {
      const own = new Link(this.#home, job.ended);
      link = own;
      job.link = own;
      for (const port of shared && !client ? this.openPorts(job.session, workspace) : []) {
        const inner = await shared?.link();
        own.listen(port, (socket) => inner?.dial(socket, port));
      }
      if (network) await job.giveNetwork(link, machine.git?.programs);
      if (client) client.fill(link);
      else this.bridges.join(link, workspace, job.ended);
    }
    const serving = link ?? (isServed ? await shared?.link() : undefined);
    if (serving) for (const port of served) await this.bridges.serve(port, { workspace, link: serving }, job.ended);
    if (served.length > 0) await this.#machines.linkAll(workspace);
    const caches = client ? undefined : await this.#caches.folderFor(workspace, job.effect);
    if (caches) job.ended.addEventListener('abort', () => void this.#tendCaches(job, sandbox));
    const env =
      network && link
        ? await job.withStandIns(
            link,
            { npm_config_registry: npmRegistry(setting.cwd, workspace), ...setting.env },
            machine.git?.programs,
          )
        : setting.env;
    const means = { sandbox, machine: shared?.machine, git: machine.git, run: this.#home.run };
    const occupant = await guard.admit(job, setting.cwd, means);
    job.occupant = occupant;
    const hold = occupant.needsStart ? await holdUntil(() => occupant.start(), this.pipes, job.ended) : undefined;
    const own = { folder: occupant.folder, machine: shared?.machine, shares, caches, hold };
    return occupant.pins.launch(
      { ...setting, env: { ...env, ...(job.view.git && passingOver(trackedAmong(occupant.pins.hidden))) } },
      {
        network,
        client,
        link: link?.folder,
        terminal: Boolean(terminal),
        limits: this.#kernel.configFor().limits,
        ...own,
      },
    );
  }

  async #tendCaches({ view, effect, session }: Job, sandbox: Sandbox): Promise<void> {
    const { root } = view.workspace;
    const { cacheMegabytes } = this.#kernel.config.lastGood.limits;
    if (effect.network) await this.#caches.shareDownloads(root, sandbox);
    if (await this.#caches.keepWithin(cacheMegabytes, root, sandbox).catch(() => false))
      session.notify(
        `The package caches went over ${cacheMegabytes} MB, and were emptied. The owner can raise limits.cacheMegabytes.`,
      );
  }

  #survey(): Promise<Machine> {
    const roots = Object.keys(this.#kernel.configFor().workspaces);
    const look = async (): Promise<Machine> => {
      const bash = findProgram('bash', roots);
      if (!bash) throw new Failure('not_found', 'Commands need bash, and this machine has none.');
      const sandbox = await platform.openSandbox(roots, this.#dataHome);
      const program = findProgram('git', roots);
      const programs = program && sandbox.works ? new GitPrograms(program, sandbox) : undefined;
      const isInWorkspace = (path: string): boolean => roots.some((root) => isWithin(root, path));
      const git = programs && { programs, global: new GlobalConfig(programs, isInWorkspace) };
      return { sandbox, bash, git, env: baseEnvironment(roots) };
    };
    if (this.#machine?.roots !== roots.join('\0')) this.#machine = { roots: roots.join('\0'), found: look() };
    return this.#machine.found;
  }

  #review(): void {
    for (const [job, names] of this.#jobs) {
      try {
        const config = this.#kernel.configFor();
        // A whole client outlasts a pause, without its tools and its network.
        if (!job.effect.client) {
          if (config.paused) throw pausedFailure();
          job.session.untilHalted.throwIfAborted();
        }
        const now = viewOf(job.effect, config, this.#dataHome);
        const before = job.view;
        const stands =
          now?.workspace.root === before.workspace.root &&
          (now.workspace.write || !before.workspace.write) &&
          now.readOnly.every((path) => before.readOnly.includes(path)) &&
          names.every((name) => config.commands.env.includes(name));
        if (!stands || !job.review()) throw new Failure('denied', 'The owner has taken back what it was allowed.');
      } catch (error) {
        job.stop(Failure.from(error));
      }
    }
  }
}
