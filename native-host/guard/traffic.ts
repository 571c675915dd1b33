// What the guards of all browsers share, and where the gate meets them.
import { Emitter } from '../../protocol/async.ts';
import type { Cdp } from '../../protocol/cdp.ts';
import type { Fence } from '../../protocol/fence.ts';
import { webOrigin } from '../../protocol/text.ts';
import type { Approval, Request } from '../approvals/approvals.ts';
import type { AgentTab } from '../browser/agent-tab.ts';
import type { TabRecord } from '../browser/tabs.ts';
import type { Part } from '../output/parts.ts';
import type { Verdict } from '../policy/decide.ts';
import { type Effect, type EffectKind, ruleFor } from '../policy/effects.ts';
import { holdsAfter, isReviewed, limitsLoads, type Touch } from '../policy/requests.ts';
import { siteEntry, siteOf } from '../policy/sites.ts';
import type { Services } from '../services.ts';
import type { Session } from '../sessions.ts';
import { report } from '../tools/page.ts';
import { fenceFor } from './fence.ts';
import { type Caller, Holds, type Work } from './holds.ts';
import { Secrets } from './secrets.ts';
import type { Sender } from './senders.ts';
import type { Watches } from './watches.ts';

/** One browser's guard. */
export interface Guard {
  watches: Watches;
  /** Resolves once the browser enforces what is in force now. */
  sync(): Promise<void>;
}

/** Bounds where a page may send requests once an agent's script has run in it. */
export interface ScriptLimit {
  stops(sender: Sender, url: string): boolean;
}

interface TrafficParts extends Pick<Services, 'config' | 'grants' | 'sessions' | 'approvals' | 'judge'> {
  tabsOf(session: Session): AgentTab[];
  visiting(session: Session): string[];
  isPopupOpen(): boolean;
  ask(request: Request, ownerIsThere: boolean): Promise<Approval>;
}

const maxBlocked = 50;
/** A request that an action started can reach the guard just after the action has returned. */
const lateMs = 50;

function touchesOf(effects: readonly Effect[]): { page: string; touch: Touch }[] {
  const followsLink = effects.some((effect) => effect.kind === 'navigate' && effect.link);
  return effects.flatMap((effect) => {
    const page = 'url' in effect && webOrigin(effect.url);
    if (!page) return [];
    if (ruleFor(effect.kind).changes) return { page, touch: 'input' };
    return followsLink && effect.kind === 'read' ? { page, touch: 'link' } : [];
  });
}

export class Traffic {
  /** The list of blocked sites has changed. */
  readonly changed = new Emitter();
  readonly secrets = new Secrets();
  readonly holds: Holds;
  readonly scriptLimits = new Set<ScriptLimit>();
  readonly #parts: TrafficParts;
  readonly #guards = new WeakMap<Cdp, Guard>();
  readonly #blocked = new Set<string>();
  /** Agents whose latest input came while the popup was open. A click closes it, yet the owner is still there. */
  readonly #closedPopup = new WeakSet<Session>();
  readonly #withInput = new WeakSet<TabRecord>();
  readonly #reviewedInput = new WeakMap<Session, Set<string>>();
  #latest: WeakRef<Guard>[] = [];

  constructor(parts: TrafficParts) {
    this.#parts = parts;
    this.holds = new Holds({
      ...parts,
      ask: (request) => parts.ask(request, this.#closedPopup.has(request.session)),
      look: async (session, signal) => {
        const tab = this.#currentTab(session);
        return tab ? report(await tab.drive('settle', {}, signal)) : [];
      },
    });
    for (const source of [parts.config, parts.grants, parts.sessions]) {
      // A guard that cannot follow refuses the next navigation.
      source.changed.on(() => Promise.allSettled(this.#latest.map((guard) => guard.deref()?.sync())));
    }
  }

  register(cdp: Cdp, guard: Guard): void {
    this.#guards.set(cdp, guard);
    this.#latest = [...this.#latest.filter((each) => each.deref()), new WeakRef(guard)];
  }

  /** Sites that the strict network has kept out and that are still not listed, latest first. */
  get blocked(): string[] {
    const { sites } = this.#parts.config.lastGood;
    return [...this.#blocked].filter((site) => !siteEntry(sites, new URL(site))).reverse();
  }

  /** Whether images, scripts and the like have to be looked at too. */
  get concernsEveryRequest(): boolean {
    return limitsLoads(this.#parts.config.lastGood) || this.secrets.any || this.scriptLimits.size > 0;
  }

  /** A tab's own sessions do not see what it prefetches, or what shared and service workers send. The guard does. */
  async limit({ connection }: AgentTab, limit: ScriptLimit): Promise<void> {
    const guard = this.#guards.get(connection.cdp);
    if (!guard) throw new Error('The tab has no guard.');
    this.scriptLimits.add(limit);
    await guard.sync();
  }

  get fence(): Fence {
    const { config, grants, sessions, visiting } = this.#parts;
    if (config.problem) return fenceFor([config.lastGood], []);
    const configs = [undefined, ...sessions.all].map((session) => grants.configFor(session));
    return fenceFor(configs, sessions.all.flatMap(visiting));
  }

  get hasReviewedSites(): boolean {
    const { grants, sessions } = this.#parts;
    return sessions.all.some((session) => Object.values(grants.configFor(session).sites).includes('review'));
  }

  /** Whether this agent has given input to a reviewed origin, in any of its tabs. */
  gaveInputTo(session: Session, page: string): boolean {
    return this.#reviewedInput.get(session)?.has(page) ?? false;
  }

  /** Whether an agent has touched the document that this tab shows. */
  hasHadInput(tab: TabRecord): boolean {
    return this.#withInput.has(tab);
  }

  leaveDocument(tab: TabRecord): void {
    this.#withInput.delete(tab);
  }

  isListedOnlyAsPublic(session: Session | undefined, url: string): boolean {
    return siteEntry(this.#parts.grants.configFor(session).sites, new URL(url))?.pattern === '*';
  }

  /** Agents share a profile, so it loads what any of them may. A refusal is logged once for each site. */
  mayLoad(url: string): boolean {
    const { config, judge, sessions } = this.#parts;
    if (!limitsLoads(config.lastGood)) return true;
    const site = siteOf(new URL(url));
    const judged = (session?: Session): Verdict => judge.decide(session, [{ kind: 'load', url: site }]);
    const verdict = judged();
    if (verdict.decision === 'allow' || sessions.all.some((each) => judged(each).decision === 'allow')) return true;
    if (!this.#blocked.has(site)) {
      this.#blocked.add(site);
      if (this.#blocked.size > maxBlocked) this.#blocked.delete(this.#blocked.values().next().value ?? '');
      judge.record(undefined, 'page.load', verdict, 'denied');
      this.changed.emit();
    }
    return false;
  }

  /** Before a tool looks at the page. */
  refuseWhileHeld(session: Session, may: readonly EffectKind[]): void {
    const tab = (may.includes('read') || may.includes('input')) && this.#currentTab(session);
    if (tab) this.holds.refuseWhileHeld(tab.record);
  }

  /** Runs a call that has been cleared. If it acts on a page, that page is watched first. */
  async run(caller: Caller, effects: readonly Effect[], work: Work): Promise<Part[]> {
    const { session, signal } = caller;
    const touches = touchesOf(effects);
    if (touches.length === 0 && !effects.some(({ kind }) => kind === 'navigate')) return work(signal);
    const tab = this.#currentTab(session);
    if (tab && touches.length > 0) this.#withInput.add(tab.record);
    if (this.#parts.isPopupOpen()) this.#closedPopup.add(session);
    else this.#closedPopup.delete(session);
    for (const effect of effects) {
      if (effect.kind !== 'input') continue;
      if (effect.action === 'type') this.secrets.typed(session, effect.text ?? '', effect.secret ?? false);
      if (effect.action === 'press' && effect.secret) this.secrets.pressed(session, effect.text ?? '');
    }
    const isReviewing = touches.length > 0 && (await this.#watch(session, tab, touches));
    const expectsHold = isReviewing || (touches.length > 0 && this.secrets.any);
    return this.holds.during(caller, expectsHold ? lateMs : 0, work);
  }

  /** Resolves with whether any of the pages is at level review. */
  async #watch(
    session: Session,
    current: AgentTab | undefined,
    touches: { page: string; touch: Touch }[],
  ): Promise<boolean> {
    const { connection, record: tab } = current ?? {};
    const guard = connection && this.#guards.get(connection.cdp);
    if (!tab || !guard) throw new Error('The tab has no guard.');
    const config = this.#parts.grants.configFor(session);
    await guard.sync();
    for (const { page, touch } of touches) {
      if (touch === 'input' && isReviewed(config, page)) {
        this.#reviewedInput.set(session, (this.#reviewedInput.get(session) ?? new Set<string>()).add(page));
      }
      if (!holdsAfter(config, page, touch)) guard.watches.lift(tab, page);
      else await guard.watches.start({ session, tab, page, touch, reviewed: isReviewed(config, page) });
    }
    return touches.some(({ page }) => isReviewed(config, page));
  }

  #currentTab(session: Session): AgentTab | undefined {
    return this.#parts.tabsOf(session).find(({ isCurrent }) => isCurrent);
  }
}
