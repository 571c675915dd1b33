// One command or terminal, from the gate's yes until its last process is gone.

import { randomBytes } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { Failure } from '../../../../protocol/errors.ts';
import { clip } from '../../../../protocol/text.ts';
import { type Untrusted, untrusted } from '../../../../protocol/untrusted.ts';
import type { Part } from '../../../base/parts.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Session } from '../../../kernel/sessions.ts';
import { reaperFor } from '../../../platform/process-groups.ts';
import type { Sandbox } from '../../../platform/sandbox.ts';
import { proxyPort } from '../../../platform/sandbox.ts';
import { loopbackPort } from '../../../policy/command-needs.ts';
import type { CommandEffect } from '../../../policy/commands.ts';
import type { Effect } from '../../../policy/effects.ts';
import type { Decision } from '../../../policy/rule.ts';
import { committedSince } from '../git/facts.ts';
import type { GitPrograms } from '../git/git-programs.ts';
import type { Proposal } from '../git/proposal.ts';
import { secretsInReach } from '../sealed/reach.ts';
import type { StandIns } from '../sealed/stand-ins.ts';
import { LimitWatch } from './limit-watch.ts';
import type { Link } from './link.ts';
import type { Occupant, RunningSandbox } from './occupant.ts';
import { Proposals } from './proposals.ts';
import type { View } from './protection.ts';
import type { EgressProxy } from './proxy.ts';
import type { WorkspaceGuard } from './workspace-guard.ts';

const maxRefusalsLogged = 200;
/** From TERM to KILL. */
const graceMs = 3000;

export class Job implements RunningSandbox {
  readonly mark = randomBytes(8).toString('hex');
  readonly session: Session;
  readonly effect: CommandEffect;
  readonly view: View;
  command: string;
  /** Undefined for a command outside the sandbox. */
  sandbox: Sandbox | undefined;
  occupant: Occupant | undefined;
  link: Link | undefined;
  pid: number | undefined;
  readonly proposals: Proposals;
  readonly #kernel: Kernel;
  readonly #guard: WorkspaceGuard;
  readonly #stopping = new AbortController();
  readonly #life = new AbortController();
  readonly #logged = new Set<string>();
  /** What it was cleared for, and which of that ran unasked. */
  readonly #cleared = new Map<string, { effect: Effect; unasked: boolean }>();
  #proxy: EgressProxy | undefined;
  #standIns: StandIns | undefined;
  #kill: (() => void) | undefined;
  limitWatch: LimitWatch | undefined;
  #finished: Promise<void> | undefined;

  constructor(session: Session, effect: CommandEffect, view: View, guard: WorkspaceGuard, kernel: Kernel) {
    this.session = session;
    this.effect = effect;
    this.view = view;
    this.command = effect.command;
    this.#guard = guard;
    this.#kernel = kernel;
    this.proposals = new Proposals(kernel, session);
    setMaxListeners(0, this.ended);
    this.cleared('start', effect);
  }

  /** Why the host ended it, if it did. */
  get stopReason(): Failure | undefined {
    return this.#stopping.signal.reason;
  }

  /** Aborts once its processes are gone and the workspace has been checked. */
  get ended(): AbortSignal {
    return this.#life.signal;
  }

  /** Remembers an effect that goes on, so that a narrower config can end it. */
  cleared(as: 'start' | 'input' | 'ports', effect: Effect): void {
    const unasked = this.#decisionOn(effect) === 'allow';
    this.#cleared.set(as, { effect, unasked });
    if (effect.kind !== 'command') return;
    this.command = effect.command;
    this.#standIns?.expect(effect);
  }

  attach(pid: number | undefined): void {
    if (pid === undefined) return;
    this.pid = pid;
    this.#kill = this.effect.unsandboxed ? reaperFor(pid, this.mark) : () => this.sandbox?.kill(pid);
    if (this.stopReason) this.#kill();
    const gauge = this.sandbox?.gauge?.(pid);
    this.limitWatch =
      gauge &&
      new LimitWatch(gauge, {
        limits: () => this.#kernel.config.lastGood.limits,
        stop: (reason) => this.stop(reason),
        tell: (notice) => this.session.notify(notice),
      });
  }

  stop(reason: Failure): void {
    this.#stopping.abort(reason);
    this.#kill?.();
  }

  /** Stops it, and waits until it has ended. */
  async end(reason: Failure): Promise<void> {
    this.stop(reason);
    if (!this.ended.aborted) await once(this.ended, 'abort');
  }

  /** The same, after its programs have had a TERM and some time to clean up. */
  async endGently(reason: Failure): Promise<void> {
    if (this.pid === undefined || !this.sandbox?.terminate || this.stopReason) return this.end(reason);
    this.#stopping.abort(reason);
    this.sandbox.terminate(this.pid);
    const timer = setTimeout(() => this.#kill?.(), graceMs);
    await once(this.ended, 'abort');
    clearTimeout(timer);
  }

  /** To be called when the process has exited, or could not be started. */
  finish(): Promise<void> {
    if (this.effect.unsandboxed) this.#kill?.();
    this.#kill = undefined;
    this.pid = undefined;
    this.limitWatch?.close();
    this.#finished ??= this.#guard.dismiss(this).finally(() => this.#life.abort());
    return this.#finished;
  }

  checkWorkspace(): Promise<void> {
    this.limitWatch?.checkSpace();
    return this.#guard.check();
  }

  /** Whether the config in force still allows it. */
  review(): boolean {
    this.#proxy?.review();
    return [...this.#cleared.values()].every(({ effect, unasked }) => {
      const decision = this.#decisionOn(effect);
      return decision === 'allow' || (decision === 'ask' && !unasked);
    });
  }

  async giveNetwork(link: Link, git: GitPrograms | undefined): Promise<void> {
    const { EgressProxy } = await import('./proxy.ts');
    const proxy = new EgressProxy({
      allows: (site) => this.#decisionOn(this.#connection(site)) === 'allow',
      admit: (site, addresses) => this.#admit(site, addresses, git),
    });
    this.#proxy = proxy;
    // Loopback in the sandbox is the command's own, but for the ports that were granted.
    const listed = this.effect.client ? [] : Object.entries(this.#kernel.configFor(this.session).sites);
    for (const site of [
      ...listed.filter(([, level]) => level !== 'deny').map(([name]) => name),
      ...this.effect.hosts,
    ]) {
      const port = loopbackPort(site);
      if (port) link.listen(port, (socket) => proxy.relay(socket, site));
    }
    link.listen(proxyPort, (socket) => proxy.serve(socket));
  }

  /** `env`, with a stand-in for each sealed secret whose host it may reach. To be called once it has its network. */
  async withStandIns(
    link: Link,
    env: Record<string, string>,
    git: GitPrograms | undefined,
  ): Promise<Record<string, string>> {
    const { session, effect, ended } = this;
    const names = secretsInReach(this.#kernel, session, effect);
    const proxy = this.#proxy;
    if (!proxy || names.length === 0) return env;
    const { StandIns } = await import('../sealed/stand-ins.ts');
    this.#standIns = new StandIns(this.#kernel, { session, effect, ended, root: this.view.workspace.root, git }, names);
    const relay = (port: number, origin: string): void => link.listen(port, (socket) => proxy.relay(socket, origin));
    return this.#standIns.install({ intercept: proxy.intercept.bind(proxy), relay, folder: link.folder }, env);
  }

  planted(quarantined: string[], stuck: string[]): void {
    const list = (paths: string[]): Untrusted => untrusted('files', clip(paths.join('\n'), 2000));
    const log = (paths: string[], outcome: string): number =>
      this.#kernel.audit.append({
        client: this.session.label,
        tool: 'command.quarantine',
        args: { paths: paths.slice(0, 100) },
        outcome,
      });
    if (quarantined.length > 0) {
      log(quarantined, 'ok');
      const why =
        'Other programs would run these by themselves, so they were moved to quarantine until the owner approves:';
      this.session.notify(why, list(quarantined));
    }
    if (stuck.length > 0) {
      log(stuck, 'internal');
      this.session.notify('These could not be moved to quarantine. Tell the user to look at them:', list(stuck));
    }
  }

  tell(...parts: Part[]): void {
    this.session.notify(...parts);
  }

  propose(proposal: Proposal): void {
    this.proposals.put(proposal);
  }

  mayHaveRead(values: string[]): void {
    this.session.keepFromReplies(values);
  }

  evict(why: string): void {
    this.stop(new Failure('changed', why));
  }

  /** Each host is logged once for a command, with what came of it. */
  async #admit(url: string, addresses: string[], git: GitPrograms | undefined): Promise<boolean> {
    const { session } = this;
    const latest = this.#cleared.get('input')?.effect ?? this.effect;
    // A push with a sealed secret is seen whole as it leaves, and asked about then.
    const isChecked = git && latest.kind === 'command' && !this.#standIns;
    const unshown = isChecked ? await committedSince(latest, url, this.view.workspace.root, git) : [];
    const effects = (): Effect[] => [{ ...this.#connection(url, addresses), ...(unshown.length > 0 && { unshown }) }];
    const ruling = await this.#kernel.authorize({ session, source: 'command.connect', effects, callerLogs: true });
    const allowed = !ruling.refusal;
    const key = `${allowed} ${url}`;
    if (this.#logged.has(key) || (!allowed && this.#logged.size >= maxRefusalsLogged)) return allowed;
    this.#logged.add(key);
    ruling.log();
    if (!allowed) {
      session.notify(
        `A connection was refused. ${ruling.verdict.findings[0]?.reason}`,
        untrusted('command', [clip(url, 300), ...unshown].join('\n')),
      );
    }
    return allowed;
  }

  #connection(url: string, addresses?: string[]): Extract<Effect, { kind: 'connect' }> {
    return { kind: 'connect', url, hosts: this.effect.hosts, client: this.effect.client, addresses };
  }

  #decisionOn(effect: Effect): Decision {
    return this.#kernel.preview(this.session, [effect], { underWay: true }).decision;
  }
}
