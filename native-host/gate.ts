// The one road for every call: validate → classify → decide → approve → run → redact → label → audit.
import { createHash } from 'node:crypto';
import type { Reply, ToolListing } from '../protocol/agent.ts';
import { abortFailure, linked, throwIfAborted } from '../protocol/async.ts';
import { Failure } from '../protocol/errors.ts';
import { clip, webOrigin } from '../protocol/text.ts';
import { untrusted } from '../protocol/untrusted.ts';
import type { Approval, Request } from './approvals/approvals.ts';
import type { OwnerDesk } from './approvals/owner-desk.ts';
import { conceal, secretsOf } from './audit/conceal.ts';
import type { Entry } from './audit/record.ts';
import { pausedFailure, verdictEntry } from './judge.ts';
import { isUntrusted, mapText, type Part } from './output/parts.ts';
import { redact } from './output/redact.ts';
import { failureParts, renderFailure, renderReply } from './output/reply.ts';
import type { Verdict } from './policy/decide.ts';
import { type Effect, ruleFor } from './policy/effects.ts';
import type { Services } from './services.ts';
import type { Session } from './sessions.ts';
import type { Context, Plan, Tool, ValidCall } from './tools/tool.ts';

interface Call {
  session: Session;
  name: string;
  args: unknown;
  signal: AbortSignal;
  /** The approval that `approval_wait` is resuming. */
  resuming?: Approval | undefined;
}

/** A page of an earlier reply, which is not to be cut again. */
class LaterPage extends Array<Part> {}

export class Gate {
  readonly #tools: Map<string, Tool>;
  readonly #services: Services;
  readonly #desk: OwnerDesk;
  readonly #running = new Set<AbortController>();

  constructor(tools: Tool[], services: Services, desk: OwnerDesk) {
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.#services = services;
    this.#desk = desk;
    services.config.changed.on(() => {
      if (services.config.lastGood.paused) for (const call of this.#running) call.abort(pausedFailure());
    });
  }

  list(session: Session): ToolListing[] {
    return [...this.#tools.values()].filter((tool) => !this.#withheld(tool, session)).map((tool) => tool.listing());
  }

  async call(session: Session, name: string, args: unknown, signal: AbortSignal): Promise<Reply> {
    let isError = false;
    const parts = await linked([signal, session.ended], async (own) => {
      this.#running.add(own);
      try {
        return await this.#pass({ session, name, args, signal: own.signal });
      } catch (error) {
        if (!(error instanceof Failure)) this.#services.log.error({ err: error, tool: name }, 'unexpected failure');
        isError = true;
        return failureParts(Failure.from(error));
      } finally {
        this.#running.delete(own);
      }
    });
    // Nobody reads this reply, so the notices and the pages of an earlier one are kept for the next call.
    if (signal.aborted) return renderFailure(abortFailure(signal));
    const page =
      parts instanceof LaterPage ? this.#screen(session, [...parts]) : this.#firstPage(session, parts, isError);
    this.#services.provenance.returned(page);
    return { ...renderReply(page), ...(isError ? { isError } : {}) };
  }

  /** The verdict that a call would get. Nothing is run, and nobody is asked. */
  async rehearse(session: Session, name: string, args: unknown, signal: AbortSignal): Promise<Verdict> {
    const { effects } = await this.#tool(name).validate(args).plan(this.#context(session, signal));
    return this.#services.judge.decide(session, this.#withFlows(session, effects));
  }

  #withFlows(session: Session, effects: Effect[]): Effect[] {
    const { grants, provenance } = this.#services;
    return [...effects, ...provenance.flowsOf(effects, grants.configFor(session))];
  }

  #conceal(value: unknown, secrets: readonly string[]): unknown {
    return conceal(value, secrets, (text) => this.#services.traffic.secrets.hiddenIn(text));
  }

  #tool(name: string): Tool {
    const tool = this.#tools.get(name);
    if (!tool) throw new Failure('invalid_input', 'There is no tool of that name.');
    return tool;
  }

  #context(session: Session, signal: AbortSignal): Context {
    const call: Context['call'] = (name, args) => this.#pass({ session, name, args, signal });
    return { ...this.#services, session, signal, approved: false, call };
  }

  async #pass(call: Call): Promise<Part[]> {
    const { session, name, signal } = call;
    const { audit, config, provenance, traffic } = this.#services;
    const { policy, readOnly } = session.options;
    const started = Date.now();
    const entry: Entry = {
      client: session.label,
      tool: clip(name, 100),
      limits: { policy, readOnly },
      outcome: 'started',
    };
    try {
      const tool = this.#tool(name);
      if (config.current.paused) throw pausedFailure();
      const refusal = this.#withheld(tool, session);
      if (refusal) {
        Object.assign(entry, { decision: 'deny', rule: 'tool.withheld' });
        throw refusal;
      }
      const valid = tool.validate(call.args);
      entry.args = this.#conceal(valid.args, valid.typed);

      let parts: Part[];
      if (typeof valid.args.cursor === 'string' && valid.args.cursor) {
        Object.assign(entry, { decision: 'allow', rule: 'reply.page' });
        parts = LaterPage.from(session.pager.next(valid.args.cursor));
      } else {
        const context = this.#context(session, signal);
        traffic.refuseWhileHeld(session, tool.may);
        const plan = await this.#clear(call, tool, valid, context, entry);
        throwIfAborted(signal);
        if (!tool.readOnly || plan.effects.some(({ kind }) => kind === 'navigate')) entry.intent = audit.append(entry);
        provenance.authored(valid.args);
        const approved = entry.approver !== undefined;
        parts = await traffic.run({ session, signal, started }, plan.effects, (own) =>
          plan.run({ ...context, signal: own, approved }),
        );
      }
      entry.outcome = 'ok';
      return parts;
    } catch (error) {
      entry.outcome = Failure.from(error).code;
      throw error;
    } finally {
      audit.append(entry);
    }
  }

  /** Classifies, decides and asks. It returns only a plan that may run, and notes the reasons in `entry`. */
  async #clear(call: Call, tool: Tool, valid: ValidCall, context: Context, entry: Entry): Promise<Plan> {
    const { session, signal, resuming } = call;
    const { approvals } = this.#services;
    const weigh = async (): Promise<{ plan: Plan; verdict: Verdict; hash(): string }> => {
      const plan = await valid.plan(context);
      if (plan.effects.some(({ kind }) => !tool.may.includes(kind))) {
        throw new Failure('denied', 'The tool has an effect that it does not declare.');
      }
      const all = this.#withFlows(session, plan.effects);
      const verdict = this.#services.judge.decide(session, all);
      const secrets = secretsOf(valid.typed, all);
      const effects = all.map((effect) => this.#conceal(effect, secrets));
      Object.assign(
        entry,
        { args: this.#conceal(valid.args, secrets), effects },
        entry.approver ? {} : verdictEntry(verdict),
      );
      if (verdict.decision === 'deny') throw refusal('denied', verdict, 'This is not allowed.');
      return { plan, verdict, hash: () => digest([session.id, tool.name, valid.args, plan.effects]) };
    };

    const { plan, verdict, hash } = await weigh();
    if (verdict.decision === 'allow' && !resuming) return plan;
    const shown = resuming?.hash ?? hash();
    const resume = (later: AbortSignal): Promise<Part[]> => this.#pass({ ...call, signal: later, resuming: approval });
    const approval: Approval = resuming ?? (await this.ask({ session, tool: tool.name, hash: shown, verdict, resume }));
    entry.approver = await approvals.use(approval, this.#services.config.current.approvals.waitSeconds, signal);

    // The world may have moved on while the owner was reading.
    const now = await weigh();
    if (now.hash() !== shown) {
      throw new Failure('changed', 'What the owner approved has changed since, so nothing was done. Look again.');
    }
    return now.plan;
  }

  /** Puts a request before the owner, or finds it already there. */
  async ask(request: Request, ownerIsThere = false): Promise<Approval> {
    const { approvals, config } = this.#services;
    if (!approvals.matching(request.hash) && !(await this.#desk.summon()) && !ownerIsThere) {
      const why = "This needs the owner's approval, and nobody is there to ask.";
      throw refusal('approval_unavailable', request.verdict, why);
    }
    return approvals.matching(request.hash) ?? approvals.open(request, config.current.approvals.expirySeconds);
  }

  #withheld(tool: Tool, { options }: Session): Failure | undefined {
    if (options.readOnly && !tool.readOnly) return new Failure('denied', 'This connection is read-only.');
    if (tool.offered?.(options, this.#services.config.lastGood) !== false) return undefined;
    return new Failure('denied', 'The owner has not given this connection that tool.');
  }

  #firstPage(session: Session, parts: Part[], isError: boolean): Part[] {
    // Notices come first, where paging cannot hide them, but an error must start with its code.
    const notices = session.takeNotices();
    const all = isError ? [...parts, ...notices] : [...notices, ...parts];
    return session.pager.first(this.#screen(session, all).map((part) => mapText(part, redact)));
  }

  /** Replaces text from sites that the agent may not read, such as frames, whichever tool fetched it. */
  #screen(session: Session, parts: Part[]): Part[] {
    const readable = new Map<string, boolean>();
    const mayRead = (url: string): boolean =>
      !this.#services.config.problem &&
      this.#services.judge.decide(session, [{ kind: 'read', url }]).decision === 'allow';
    return parts.flatMap((part, index) => {
      if (!isUntrusted(part) || !(part.source === 'null' || webOrigin(part.source))) return part;
      if (!readable.has(part.source)) readable.set(part.source, mayRead(part.source));
      if (readable.get(part.source)) return part;
      const previous = parts[index - 1];
      if (previous && isUntrusted(previous) && previous.source === part.source) return [];
      return untrusted('browser', `[content from ${part.source} is not shown: the site is not allowed]`);
    });
  }
}

export const digest = (request: unknown): string => createHash('sha256').update(JSON.stringify(request)).digest('hex');

function refusal(code: 'denied' | 'approval_unavailable', { decision, findings }: Verdict, why: string): Failure {
  const causes = findings.filter((finding) => finding.decision === decision);
  const reasons = new Set(causes.map(({ reason }) => reason));
  const places = new Set(causes.map(({ effect }) => clip(ruleFor(effect.kind).describe(effect).where, 300)));
  const message = [why, ...reasons, 'Nothing was done. Tell the user, or go on without it.'].join(' ');
  return new Failure(code, message, untrusted('request', [...places].join('\n')));
}
