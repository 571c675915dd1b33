import type { Logger } from 'pino';
import { Emitter } from '../../../protocol/async.ts';
import { Failure } from '../../../protocol/errors.ts';
import type { AgentView, Answer, OwnerConnection, OwnerState } from '../../../protocol/owner.ts';
import { clip } from '../../../protocol/text.ts';
import type { Home } from '../../base/home.ts';
import type { Browser } from '../../capabilities/browser/browser.ts';
import type { Handovers } from '../../capabilities/browser/handovers.ts';
import type { Checkpoints } from '../../capabilities/files/checkpoints/checkpoints.ts';
import type { BlockedSites } from '../../capabilities/network/blocked-sites.ts';
import { RecipeStore } from '../../capabilities/recipes/store.ts';
import type { Runner } from '../../capabilities/terminal/sandbox/runner.ts';
import { auditWitness } from '../../kernel/audit/witness.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Session } from '../../kernel/sessions.ts';
import { HistoryFeed } from '../history/feed.ts';
import { logFileChange } from '../history/file-changes.ts';
import { accessState, addSite, removeRule, removeWorkspace, setSite } from './access.ts';
import { Activity } from './activity.ts';
import { NotifyCommand } from './notify-command.ts';

export type OwnerFrontend = 'popup' | 'console';

interface Parts {
  home: Home;
  log: Logger;
  kernel: Kernel;
  browser: Browser;
  handovers: Handovers;
  blocked: BlockedSites;
  checkpoints: Checkpoints;
  runner: Runner;
}

/** The owner's side of the host: the state that the popup and the console show, and what they can do. */
export class OwnerService {
  readonly attendanceChanged = new Emitter();
  readonly #parts: Parts;
  readonly #updates = new Emitter<OwnerState>();
  readonly #present = new Map<OwnerConnection, OwnerFrontend>();
  readonly #activity = new Activity();
  readonly #history: HistoryFeed;
  readonly #recipes: RecipeStore;
  #queued = false;
  #wasAtWork = false;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#recipes = new RecipeStore(parts.home);
    this.#history = new HistoryFeed(parts.home);
    const { kernel, browser, handovers, blocked, checkpoints, runner } = parts;
    const { approvals, audit, sessions } = kernel;
    for (const source of [kernel, approvals, browser, handovers, blocked, checkpoints, runner.quarantine])
      source.changed.on(() => this.#publish());
    checkpoints.added.on((summary) => logFileChange(audit, summary));
    audit.appended.on((entry) => {
      const session = sessions.all.find(({ label }) => label === entry.client);
      if (session) this.#activity.note(session, entry);
      if (this.isAttended('popup')) this.#publish();
    });
    const notify = new NotifyCommand(kernel.config, parts.log, runner.quarantined);
    this.#updates.on((state) => {
      notify.update(state);
      this.#followWindows(state);
    });
  }

  isAttended(frontend: OwnerFrontend): boolean {
    return [...this.#present.values()].includes(frontend);
  }

  /** The owner has a console open, or a tab, the popup or the panel on their screen. The host then stays. */
  get isAtWork(): boolean {
    const { browser } = this.#parts;
    return (
      this.isAttended('console') || browser.ownerHasTab || (browser.state === 'visible' && this.isAttended('popup'))
    );
  }

  /** Whether somebody can answer, or be told to come. A host that is not headless opens a window to ask in. */
  async summon(): Promise<boolean> {
    const { browser, kernel } = this.#parts;
    if (this.#present.size > 0 || (await browser.showWindow())) return true;
    return kernel.config.lastGood.approvals.notifyCommand !== undefined;
  }

  connect(frontend: OwnerFrontend, update: (state: OwnerState) => void): OwnerConnection {
    const { home, kernel, handovers, blocked, checkpoints, runner } = this.#parts;
    const { audit, config, grants } = kernel;
    const stopUpdates = this.#updates.on(update);
    const attend = ({ present }: { present: boolean }): void => {
      if (present) this.#present.set(connection, frontend);
      else this.#present.delete(connection);
      this.attendanceChanged.emit();
    };
    const logged =
      <P>(action: string, work: (params: P) => Promise<void>) =>
      (params: P): Promise<void> =>
        audit.around({ client: 'owner', tool: action, args: params, approver: frontend }, () => work(params));
    const connection: OwnerConnection = {
      handlers: {
        state: () => this.#state(),
        attend,
        noteBlocked: (socket) => blocked.noteSocket(socket),
        nextAuditHead: auditWitness(home, audit),
        answer: (answer) => this.#answer(answer, frontend),
        revoke: logged('owner.revoke', ({ id }) => grants.revoke(id)),
        handTab: logged('owner.tab', ({ tab, agent }) => handovers.hand(tab, agent)),
        declineHelp: logged('owner.decline', async ({ agent }) => handovers.decline(agent)),
        settleQuarantined: logged('owner.quarantine', ({ id, restore }) => runner.settleQuarantined(id, restore)),
        setPaused: logged('owner.pause', ({ paused }) => config.setPaused(paused)),
        setAgent: logged('owner.agent', async ({ id, state }) => kernel.sessions.setState(this.#agent(id), state)),
        setSite: logged('owner.site', ({ site, standing }) => setSite(kernel, site, standing)),
        addSite: async (entry) => {
          await logged('owner.site', () => addSite(kernel, entry.site, entry.standing))(entry);
          return true as const;
        },
        overruleGrants: ({ site, standing }) => grants.overrule(site, standing),
        removeRule: logged('owner.rule', ({ id }) => removeRule(kernel, id)),
        removeRecipe: logged('owner.recipe', async ({ name }) => this.#recipes.remove(name)),
        removeWorkspace: logged('owner.workspace', ({ root }) => removeWorkspace(kernel, root)),
        history: ({ hours, rows }) => this.#history.read(hours, () => checkpoints.ids(), rows),
        fileDiff: async ({ checkpoint, path }) => (await checkpoints.diff(checkpoint, path)) ?? null,
        previewUndo: (choice) => checkpoints.preview(choice),
        undo: (request) => logged('owner.undo', () => checkpoints.undo(request))(checkpoints.described(request)),
        settleWidening: logged('owner.config', ({ id, accept }) => config.settleWidening(id, accept)),
      },
      leave: () => {
        stopUpdates();
        attend({ present: false });
      },
    };
    return connection;
  }

  async #answer({ id, choice, duration = 'always' }: Answer, by: OwnerFrontend): Promise<void> {
    const { approvals, audit, grants } = this.#parts.kernel;
    const approval = approvals.pending.find(({ view }) => view.id === id);
    if (!approval) throw new Failure('approval_expired', 'That request is no longer waiting.');
    if (typeof choice === 'number') {
      const grant = approval.offers[choice];
      if (!grant) throw new Failure('invalid_input', 'That request has no such choice.');
      approval.isBeingAnswered = true;
      await grants.give(grant, duration, approval.session).finally(() => {
        approval.isBeingAnswered = false;
      });
      audit.append({ client: 'owner', tool: 'owner.grant', args: { ...grant, duration }, approver: by, outcome: 'ok' });
    }
    if (!approval.resolution) approvals.resolve(approval, { state: choice === 'deny' ? 'denied' : 'approved', by });
  }

  #followWindows({ approvals, browser: state }: OwnerState): void {
    const { browser, log } = this.#parts;
    // Without a window there is no badge, and nowhere to answer.
    if (approvals.length > 0 && state === 'visible' && !this.isAttended('console')) {
      browser.showWindow().catch((err: unknown) => log.debug({ err }, 'no window'));
    }
    if (this.isAtWork === this.#wasAtWork) return;
    this.#wasAtWork = this.isAtWork;
    this.attendanceChanged.emit();
  }

  #agent(id: string): Session {
    const session = this.#parts.kernel.sessions.all.find((each) => each.id === id);
    if (!session) throw new Failure('not_found', 'No such agent is connected.');
    return session;
  }

  #agentView(session: Session): AgentView {
    const tab = this.#parts.browser.tabInUse(session)?.record;
    return {
      id: session.id,
      name: session.name,
      paused: session.state === 'paused',
      task: this.#parts.kernel.permits.taskOf(session),
      tab: tab && { id: tab.id, title: clip(tab.title, 100), url: clip(tab.url, 300) },
      activity: this.#activity.of(session),
    };
  }

  #state(): OwnerState {
    const { kernel, browser, handovers, blocked, checkpoints, runner } = this.#parts;
    const { approvals, config, sessions } = kernel;
    const { paused, policyProfile } = config.lastGood;
    return {
      pid: process.pid,
      browser: browser.state,
      paused,
      profile: policyProfile,
      configProblem: config.problem?.message,
      agents: sessions.all.map((session) => this.#agentView(session)),
      ...accessState(kernel),
      recipes: this.#recipes.list(),
      auditSeq: kernel.audit.head.seq,
      approvals: approvals.pending.map(({ view }) => view),
      tabs: handovers.tabs,
      help: handovers.requests,
      blocked: blocked.unlisted,
      lastChange: checkpoints.latest,
      quarantine: runner.quarantined,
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
