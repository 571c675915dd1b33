import { Emitter } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import type { Answer, OwnerState, ownerHostContract } from '../../protocol/owner.ts';
import type { Handlers } from '../../protocol/rpc.ts';
import { auditWitness } from '../audit/witness.ts';
import { withSite } from '../policy/sites.ts';
import type { Services } from '../services.ts';
import { Activity } from './activity.ts';

export type Place = 'popup' | 'console';

export interface Seat {
  handlers: Handlers<typeof ownerHostContract>;
  leave(): void;
}

/** The owner's side of the host: the state that the popup and the console show, and what they can do. */
export class OwnerDesk {
  readonly attendanceChanged = new Emitter();
  readonly #services: Services;
  readonly #updates = new Emitter<OwnerState>();
  readonly #present = new Map<Seat, Place>();
  readonly #activity = new Activity();
  #queued = false;

  constructor(services: Services) {
    this.#services = services;
    const { approvals, browser, config, sessions } = services;
    for (const source of [approvals, browser, config, sessions, services.handovers, services.grants, services.traffic])
      source.changed.on(() => this.#publish());
    services.checkpoints.changed.on(() => this.#publish());
    services.runner.quarantine.changed.on(() => this.#publish());
    services.audit.appended.on((entry) => {
      const session = sessions.all.find(({ label }) => label === entry.client);
      if (session) this.#activity.note(session, entry);
      if (this.isAttended('popup')) this.#publish();
    });
  }

  isAttended(place: Place): boolean {
    return [...this.#present.values()].includes(place);
  }

  /** Whether somebody can answer. A host that is not headless opens its window to ask. */
  async summon(): Promise<boolean> {
    return this.#present.size > 0 || this.#services.browser.showWindow();
  }

  seat(place: Place, update: (state: OwnerState) => void): Seat {
    const { config } = this.#services;
    const stopUpdates = this.#updates.on(update);
    const attend = ({ present }: { present: boolean }): void => {
      if (present) this.#present.set(seat, place);
      else this.#present.delete(seat);
      this.attendanceChanged.emit();
    };
    const logged =
      <P>(action: string, work: (params: P) => Promise<void>) =>
      async (params: P): Promise<void> => {
        await work(params);
        this.#services.audit.append({ client: 'owner', tool: action, args: params, approver: place, outcome: 'ok' });
      };
    const seat: Seat = {
      handlers: {
        state: () => this.#state(),
        attend,
        noteBlocked: ({ url }) => void this.#services.traffic.mayLoad(url),
        nextAuditHead: auditWitness(this.#services.home, this.#services.audit),
        answer: (answer) => this.#answer(answer, place),
        revoke: logged('owner.revoke', ({ id }) => this.#services.grants.revoke(id)),
        handTab: logged('owner.tab', ({ tab, agent }) => this.#services.handovers.hand(tab, agent)),
        declineHelp: logged('owner.decline', async ({ agent }) => this.#services.handovers.decline(agent)),
        settleHeld: logged('owner.quarantine', ({ id, restore }) => this.#services.runner.settleHeld(id, restore)),
        setPaused: logged('owner.pause', ({ paused }) => config.update((now) => ({ ...now, paused }))),
        setSite: logged('owner.site', ({ site, standing }) =>
          config.update((now) => ({ ...now, sites: withSite(now.sites, site, standing) })),
        ),
        previewUndo: ({ workspace }) => this.#services.checkpoints.preview(workspace),
        undo: logged('owner.undo', (request) => this.#services.checkpoints.undo(request)),
        settleWidening: logged('owner.config', ({ id, accept }) => config.settleWidening(id, accept)),
      },
      leave: () => {
        stopUpdates();
        attend({ present: false });
      },
    };
    return seat;
  }

  async #answer({ id, choice, duration = 'always' }: Answer, by: Place): Promise<void> {
    const { approvals, audit, grants } = this.#services;
    const approval = approvals.pending.find(({ view }) => view.id === id);
    if (!approval) throw new Failure('approval_expired', 'That request is no longer waiting.');
    if (typeof choice === 'number') {
      const grant = approval.offers[choice];
      if (!grant) throw new Failure('invalid_input', 'That request has no such choice.');
      await grants.give(grant, duration, approval.session);
      audit.append({ client: 'owner', tool: 'owner.grant', args: { ...grant, duration }, approver: by, outcome: 'ok' });
    }
    if (!approval.resolution) approvals.resolve(approval, { state: choice === 'deny' ? 'denied' : 'approved', by });
  }

  #state(): OwnerState {
    const { approvals, browser, config, sessions } = this.#services;
    const { paused, policyProfile, sites } = config.lastGood;
    return {
      pid: process.pid,
      browser: browser.state,
      paused,
      profile: policyProfile,
      configProblem: config.problem?.message,
      agents: sessions.all.map((session) => ({
        id: session.id,
        name: session.name,
        activity: this.#activity.of(session),
      })),
      grants: this.#services.grants.list(),
      approvals: approvals.pending.map(({ view }) => view),
      tabs: this.#services.handovers.tabs,
      help: this.#services.handovers.requests,
      sites,
      blocked: this.#services.traffic.blocked,
      lastChange: this.#services.checkpoints.latest,
      quarantine: this.#services.runner.held,
      widening: config.widening,
    };
  }

  #publish(): void {
    if (this.#queued) return;
    this.#queued = true;
    setImmediate(() => {
      this.#queued = false;
      this.#updates.emit(this.#state());
    });
  }
}
