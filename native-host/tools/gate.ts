// The one road for every call: validate → authorize → run → redact → label → audit.

import type { Logger } from 'pino';
import * as z from 'zod';
import type { Reply, ToolListing } from '../../protocol/agent.ts';
import { abortFailure, linked, throwIfAborted } from '../../protocol/async.ts';
import { Failure } from '../../protocol/errors.ts';
import { clip } from '../../protocol/text.ts';
import type { Part } from '../base/parts.ts';
import { mapText } from '../base/parts.ts';
import { redact } from '../base/redact.ts';
import { failureParts, renderFailure, renderReply } from '../base/reply.ts';
import type { Network } from '../capabilities/network/network.ts';
import type { Approval } from '../kernel/approvals.ts';
import { conceal, secretsOf } from '../kernel/audit/conceal.ts';
import type { Entry } from '../kernel/audit/record.ts';
import { endedRule, verdictEntry } from '../kernel/audit/record.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { pausedFailure } from '../kernel/ruling.ts';
import { screened } from '../kernel/screen.ts';
import type { Call, Session } from '../kernel/sessions.ts';
import type { Verdict } from '../policy/decide.ts';
import type { CallContext, Capabilities, Plan, Tool, ValidCall } from './tool.ts';

interface ToolCall extends Call {
  name: string;
  args: unknown;
  /** The approval that `approval_wait` is resuming. */
  resuming?: Approval | undefined;
}

/** A page of an earlier reply, which is not to be cut again. */
class LaterPage extends Array<Part> {}

const pagingSchema = z.object({ cursor: z.string().regex(/\S/) });

export class Gate {
  readonly #tools: Map<string, Tool>;
  readonly #kernel: Kernel;
  readonly #network: Network;
  readonly #capabilities: Capabilities;
  readonly #log: Logger;

  constructor(tools: Tool[], kernel: Kernel, network: Network, capabilities: Capabilities, log: Logger) {
    this.#tools = new Map(tools.map((tool) => [tool.name, tool]));
    this.#kernel = kernel;
    this.#network = network;
    this.#capabilities = capabilities;
    this.#log = log;
  }

  list(session: Session): ToolListing[] {
    return [...this.#tools.values()].filter((tool) => !this.#withheld(tool, session)).map((tool) => tool.listing());
  }

  async call(session: Session, name: string, args: unknown, signal: AbortSignal): Promise<Reply> {
    let isError = false;
    const parts = await linked([signal, session.untilHalted, session.ended, this.#kernel.untilPaused], (own) =>
      this.#pass({ session, name, args, signal: own.signal }),
    ).catch((error: unknown) => {
      if (!(error instanceof Failure)) this.#log.error({ err: error, tool: name }, 'unexpected failure');
      isError = true;
      return failureParts(Failure.from(error));
    });
    // Nobody reads this reply, so the notices and the pages of an earlier one are kept for the next call.
    if (signal.aborted) return renderFailure(abortFailure(signal));
    const page =
      parts instanceof LaterPage
        ? screened(this.#kernel, session, [...parts])
        : this.#firstPage(session, parts, isError);
    this.#kernel.provenance.returned(page);
    return { ...renderReply(page), ...(isError ? { isError } : {}) };
  }

  /** The verdict that a call would get. Nothing is run, and nobody is asked. */
  async rehearse(session: Session, name: string, args: unknown, signal: AbortSignal): Promise<Verdict> {
    const { effects } = await this.#tool(name).validate(args).plan(this.#context(session, signal), this.#capabilities);
    return this.#kernel.preview(session, effects);
  }

  #conceal(value: unknown, secrets: readonly string[]): unknown {
    return conceal(value, secrets, (text) => this.#network.secrets.hiddenIn(this.#kernel.secrets.text.hide(text)));
  }

  /** Hides sealed values, and those of secret files that this agent's commands came by. */
  #hidingFor(session: Session): (text: string) => string {
    const sealed = this.#kernel.secrets.text;
    return (text) => session.hide(sealed.hide(text));
  }

  #tool(name: string): Tool {
    const tool = this.#tools.get(name);
    if (!tool) throw new Failure('invalid_input', 'There is no tool of that name.');
    return tool;
  }

  #context(session: Session, signal: AbortSignal, approved = false): CallContext {
    return {
      session,
      signal,
      approved,
      record: () => {},
      hides: (text) => this.#hidingFor(session)(text) !== text,
      config: () => this.#kernel.configFor(session),
      preview: (effects) => this.#kernel.preview(session, effects),
      call: (name, args) => this.#pass({ session, name, args, signal }),
    };
  }

  async #pass(call: ToolCall): Promise<Part[]> {
    const { session, name } = call;
    const { policy, readOnly } = session.options;
    const entry: Entry = {
      client: session.label,
      tool: clip(name, 100),
      limits: { policy, readOnly },
      approval: call.resuming?.view.id,
      outcome: 'started',
    };
    if (session.state === 'stopped') entry.rule = endedRule;
    try {
      throwIfAborted(session.untilHalted);
      const tool = this.#tool(name);
      if (this.#kernel.configFor(session).paused) throw pausedFailure();
      const refusal = this.#withheld(tool, session);
      if (refusal) {
        Object.assign(entry, { decision: 'deny', rule: 'tool.withheld' });
        throw refusal;
      }
      const paging = pagingSchema.safeParse(call.args).data;
      const parts = await (paging ? this.#laterPage(call, paging.cursor, entry) : this.#run(call, tool, entry));
      entry.outcome = 'ok';
      return parts;
    } catch (error) {
      entry.outcome = Failure.from(error).code;
      throw error;
    } finally {
      // With its intent on record a call may have acted, and a full disk must not make its reply say otherwise.
      if (entry.intent !== undefined) this.#kernel.audit.note(entry);
      else this.#kernel.audit.append(entry);
    }
  }

  /** Whatever other arguments come with a cursor, the tool that gave it does not run again. */
  #laterPage(call: ToolCall, cursor: string, entry: Entry): Promise<Part[]> | Part[] {
    Object.assign(entry, { args: this.#conceal({ cursor }, []), decision: 'allow', rule: 'reply.page' });
    const next = call.session.pager.next(cursor);
    return Array.isArray(next) ? LaterPage.from(next) : this.#pass({ ...call, name: next.tool, args: next.args });
  }

  async #run(call: ToolCall, tool: Tool, entry: Entry): Promise<Part[]> {
    const { session, signal } = call;
    const started = Date.now();
    const valid = tool.validate(call.args);
    entry.args = this.#conceal(valid.args, valid.typed);
    this.#network.refuseWhileHeld(session, tool.may);
    const plan = await this.#authorize(call, tool, valid, entry);
    throwIfAborted(signal);
    if (!tool.readOnly || plan.effects.some(({ kind }) => kind === 'navigate'))
      entry.intent = this.#kernel.audit.append(entry);
    // Without this note an echo is merely asked about, so the call starts at once and does not fail with it.
    const noted = this.#kernel.provenance.authored(valid.args).catch(() => {});
    const running = this.#network.run(
      { session, signal, started, approved: entry.approver !== undefined },
      plan.effects,
      (own) =>
        plan.run({
          ...this.#context(session, signal, entry.approver !== undefined),
          signal: own,
          record: (facts) => void Object.assign(entry, facts),
        }),
    );
    const keep = (): void => session.trail.note(tool.name, valid.args, plan.effects);
    // An action whose request waits for the owner has been taken all the same.
    running.then(keep, (error: unknown) => Failure.from(error).code === 'approval_pending' && keep());
    return running.finally(() => noted);
  }

  /** Returns only a plan that may run, and notes the reasons in `entry`. */
  async #authorize(call: ToolCall, tool: Tool, valid: ValidCall, entry: Entry): Promise<Plan> {
    const { session, signal, resuming } = call;
    let plan: Plan | undefined;
    const { verdict, effects, approver, refusal } = await this.#kernel.authorize({
      session,
      source: tool.name,
      callerLogs: true,
      effects: async () => {
        plan = await valid.plan(this.#context(session, signal), this.#capabilities);
        if (plan.effects.every(({ kind }) => tool.may.includes(kind))) return plan.effects;
        throw new Failure('denied', 'The tool has an effect that it does not declare.');
      },
      asking: {
        signal,
        identity: valid.args,
        waitSeconds: this.#kernel.config.lastGood.approvals.waitSeconds,
        resuming,
        asked: ({ view }) => void Object.assign(entry, { approval: view.id }),
        resume: (approval, later) => this.#pass({ ...call, signal: later, resuming: approval }),
      },
    });
    const secrets = secretsOf(valid.typed, effects);
    const title = tool.may.includes('input') && this.#capabilities.browser.tabInUse(session)?.record.title;
    if (title) entry.title = String(this.#conceal(clip(title, 100), secrets));
    const shown = {
      args: this.#conceal(valid.args, secrets),
      effects: effects.map((effect) => this.#conceal(effect, secrets)),
    };
    Object.assign(entry, shown, verdictEntry(verdict), { approver });
    if (refusal || !plan) throw refusal;
    return plan;
  }

  #withheld(tool: Tool, { options }: Session): Failure | undefined {
    if (options.readOnly && !tool.readOnly) return new Failure('denied', 'This connection is read-only.');
    if (tool.offered?.(options, this.#kernel.config.lastGood) !== false) return undefined;
    return new Failure('denied', 'The owner has not given this connection that tool.');
  }

  #firstPage(session: Session, parts: Part[], isError: boolean): Part[] {
    // Notices come first, where paging cannot hide them, but an error must start with its code.
    const notices = session.takeNotices();
    const all = isError ? [...parts, ...notices] : [...notices, ...parts];
    const withoutValues = this.#hidingFor(session);
    const hide = (text: string): string => redact(withoutValues(text));
    return session.pager.first(screened(this.#kernel, session, all).map((part) => mapText(part, hide)));
  }
}
