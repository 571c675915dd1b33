// Prepares the sandbox for each command and terminal, and ends those that the owner no longer allows.
import { lstatSync } from 'node:fs';
import { abortFailure, deferred } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { HeldView } from '../../protocol/quarantine.ts';
import { packageRoot } from '../install/package.ts';
import { pausedFailure } from '../judge.ts';
import type { CommandEffect } from '../policy/commands.ts';
import type { Config } from '../policy/config.ts';
import { isWithin, listWorkspaces, workspaceOf } from '../policy/paths.ts';
import type { Session } from '../sessions.ts';
import { realPath } from '../workspace/resolve.ts';
import { Bridges } from './bridges.ts';
import { gitIdentity } from './git.ts';
import { Job, type JobServices } from './job.ts';
import { confined, type Launch, type Setting, unconfined } from './launch.ts';
import { Link, removeStaleLinks } from './link.ts';
import { npmRegistry } from './npm.ts';
import type { View } from './pins.ts';
import { type Bubblewrap, findProgram, type NoSandbox, probeSandbox } from './probe.ts';
import { markName } from './processes.ts';
import { Quarantine } from './quarantine.ts';
import { type System, surveySystem } from './system.ts';
import { Warden } from './warden.ts';

export interface Order {
  session: Session;
  effect: CommandEffect;
  /** The arguments for bash. */
  args: string[];
  env: Record<string, string>;
  /** A terminal, with the ports that it serves. */
  terminal?: { ports: number[] };
}

interface Machine {
  sandbox: Bubblewrap | NoSandbox;
  system: System;
  bash: string;
  gitIdentity: string;
}

const maxJobs = 32;
const heldShown = { items: 10, length: 8000 };

export class Runner {
  readonly quarantine: Quarantine;
  readonly bridges = new Bridges();
  readonly #services: JobServices;
  readonly #dataHome: string;
  readonly #wardens = new Map<string, Warden>();
  /** Each with the names of the owner's variables that it was given. */
  readonly #jobs = new Map<Job, string[]>();
  #machine: { roots: string; found: Promise<Machine> } | undefined;
  #held: HeldView[] | undefined;

  constructor(services: JobServices) {
    this.#services = services;
    this.#dataHome = realPath(services.home.root);
    removeStaleLinks(services.home);
    this.quarantine = new Quarantine(services.home);
    this.quarantine.changed.on(() => {
      this.#held = undefined;
    });
    for (const source of [services.config, services.grants]) source.changed.on(() => this.#review());
  }

  /** The latest things in quarantine. */
  get held(): HeldView[] {
    const { quarantine } = this;
    this.#held ??= quarantine
      .list()
      .slice(0, heldShown.items)
      .map((held) => quarantine.view(held, heldShown.length));
    return this.#held;
  }

  async settleHeld(id: string, restore: boolean): Promise<void> {
    const held = this.quarantine.find(id);
    if (!restore) return this.quarantine.discard(held);
    const done = deferred<void>();
    this.permit([held.path], done.promise);
    await this.quarantine.restore(held).finally(done.resolve);
  }

  /** What appears at `paths` until `done` has passed the gate, and is no command's doing. */
  permit(paths: string[], done: Promise<unknown>): void {
    for (const warden of this.#wardens.values()) warden.permit(paths, done);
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
    const config = this.#services.config.current;
    const view = this.#viewOf(effect, config);
    if (!view) throw new Failure('denied', 'This folder is in no workspace that runs commands.');
    const { root } = view.workspace;
    const warden = this.#wardens.get(root) ?? new Warden(root, this.quarantine);
    this.#wardens.set(root, warden);

    const job = new Job(session, effect, view, warden, this.#services);
    this.#jobs.set(job, config.commands.env);
    job.ended.addEventListener('abort', () => this.#jobs.delete(job));
    session.ended.addEventListener('abort', () => job.stop(abortFailure(session.ended)), { signal: job.ended });
    try {
      const declared = config.commands.env.flatMap((name) => {
        const value = process.env[name];
        return value === undefined ? [] : [[name, value]];
      });
      const env = { ...machine.system.env, ...order.env, ...Object.fromEntries(declared) };
      const setting: Setting = { bash: machine.bash, args: order.args, cwd: effect.cwd, env };
      if (effect.unsandboxed) return { job, launch: unconfined({ ...setting, env: { ...env, [markName]: job.mark } }) };
      return { job, launch: await this.#confine(job, warden, order, machine, setting) };
    } catch (error) {
      await job.finish();
      throw error;
    }
  }

  /** Waits until every job is gone and what it planted is set aside. */
  async close(): Promise<void> {
    await Promise.all([...this.#jobs.keys()].map((job) => job.end(new Failure('cancelled', 'The host is stopping.'))));
  }

  async #confine(job: Job, warden: Warden, { terminal }: Order, machine: Machine, setting: Setting): Promise<Launch> {
    const { sandbox: bubblewrap, system } = machine;
    if (!bubblewrap.works) throw new Failure('denied', bubblewrap.problem);
    const { network } = job.effect;
    const workspace = job.view.workspace.root;
    let link: Link | undefined;
    // A link costs the start of a Node process, so a plain command has none.
    if (network || terminal || this.bridges.portsOf(workspace).length > 0) {
      link = new Link(this.#services.home, job.ended);
      if (network) await job.giveNetwork(link);
      this.bridges.join(link, workspace, job.ended);
      for (const port of terminal?.ports ?? []) await this.bridges.serve(port, { workspace, link }, job.ended);
    }
    const env = network ? { npm_config_registry: npmRegistry(setting.cwd, workspace), ...setting.env } : setting.env;
    const confinement = { bubblewrap, system, network, gitIdentity: machine.gitIdentity };
    const pins = await warden.admit(job);
    return confined({ ...setting, env }, { ...confinement, pins, link: link?.folder, terminal: Boolean(terminal) });
  }

  /** Where workspaces are nested, the innermost decides. */
  #viewOf({ cwd, git, secrets }: CommandEffect, { workspaces }: Config): View | undefined {
    const workspace = workspaceOf(workspaces, cwd);
    if (!workspace?.terminal) return undefined;
    const isInside = (path: string): boolean =>
      isWithin(workspace.root, path) && lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
    const frozen = listWorkspaces(workspaces).filter(({ root, write }) => !write && root !== workspace.root);
    const readOnly = [...frozen.map(({ root }) => root), realPath(packageRoot)].filter(isInside);
    return { workspace, git, secrets, readOnly, hidden: [this.#dataHome].filter(isInside) };
  }

  #survey(): Promise<Machine> {
    const roots = Object.keys(this.#services.config.current.workspaces);
    const look = async (): Promise<Machine> => {
      const bash = findProgram('bash', roots);
      if (!bash) throw new Failure('not_found', 'Commands need bash, and this machine has none.');
      const [sandbox, identity] = await Promise.all([probeSandbox(roots), gitIdentity(roots)]);
      return { sandbox, bash, gitIdentity: identity, system: surveySystem(roots, this.#dataHome) };
    };
    if (this.#machine?.roots !== roots.join('\0')) this.#machine = { roots: roots.join('\0'), found: look() };
    return this.#machine.found;
  }

  #review(): void {
    for (const [job, names] of this.#jobs) {
      try {
        const config = this.#services.config.current;
        if (config.paused) throw pausedFailure();
        const now = this.#viewOf(job.effect, config);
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
