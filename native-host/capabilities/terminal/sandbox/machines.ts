// What an agent's commands in one workspace share while it is connected: /tmp, HOME and a loopback.
import { once } from 'node:events';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Home } from '../../../base/home.ts';
import type { Session } from '../../../kernel/sessions.ts';
import { systemPath } from '../../../platform/programs.ts';
import type { Machine, Sandbox } from '../../../platform/sandbox.ts';
import type { Limits } from '../../../policy/limits.ts';
import type { Bridges } from './bridges.ts';
import { Link } from './link.ts';

export interface SharedMachine {
  workspace: string;
  machine: Machine;
  /** The host's way onto its loopback. It costs a process, and so is started when first needed. */
  link(): Promise<Link>;
}

export class Machines {
  readonly #home: Home;
  readonly #bridges: Bridges;
  readonly #limits: () => Limits;
  readonly #all = new Map<Session, Map<string, Promise<SharedMachine | undefined>>>();

  constructor(home: Home, bridges: Bridges, limits: () => Limits) {
    this.#limits = limits;
    this.#home = home;
    this.#bridges = bridges;
  }

  of(session: Session, workspace: string, sandbox: Sandbox, bash: string): Promise<SharedMachine | undefined> {
    if (session.ended.aborted) return Promise.resolve(undefined);
    const own = this.#all.get(session) ?? new Map<string, Promise<SharedMachine | undefined>>();
    if (!this.#all.has(session)) session.ended.addEventListener('abort', () => this.#all.delete(session));
    const shared = own.get(workspace) ?? this.#open(session, workspace, sandbox, bash);
    this.#all.set(session, own.set(workspace, shared));
    return shared;
  }

  /** Lets every agent's commands reach the ports that this workspace serves. */
  async linkAll(workspace: string): Promise<void> {
    await Promise.allSettled([...this.#all.values()].map(async (own) => (await own.get(workspace))?.link()));
  }

  async #open(
    { ended }: Session,
    workspace: string,
    sandbox: Sandbox,
    bash: string,
  ): Promise<SharedMachine | undefined> {
    const machine = await sandbox.openMachine?.(join(this.#home.run, 'machine'), this.#limits());
    if (ended.aborted) machine?.close();
    if (!machine || ended.aborted) return undefined;
    ended.addEventListener('abort', () => machine.close());
    const startLink = async (): Promise<Link> => {
      ended.throwIfAborted();
      const link = new Link(this.#home, ended);
      this.#bridges.join(link, workspace, ended);
      const { file, args, cwd, env } = sandbox
        .pin([])
        .launch(
          { bash, args: ['--norc', '-c', 'echo; read -r'], cwd: '/', env: { PATH: systemPath } },
          { network: false, terminal: false, link: link.folder, machine, shares: { loopback: true } },
        );
      const child = execa(file, args, { cwd, env, extendEnv: false, stderr: 'ignore', detached: true, reject: false });
      ended.addEventListener('abort', () => child.stdin.destroy());
      await Promise.race([once(child.stdout, 'data'), child]);
      return link;
    };
    let link: Promise<Link> | undefined;
    return { workspace, machine, link: () => (link ??= startLink()) };
  }
}
