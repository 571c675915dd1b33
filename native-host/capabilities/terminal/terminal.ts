// A shell on a real PTY that lasts from call to call.
import { existsSync } from 'node:fs';
import type { IPty } from '@lydell/node-pty';
import { deferred, Emitter, orAbort, within } from '../../../protocol/async.ts';
import { Failure } from '../../../protocol/errors.ts';
import { attempt } from '../../base/attempt.ts';
import { withinCpu } from '../../base/cpu-budget.ts';
import type { Part } from '../../base/parts.ts';
import { unfinishedPart } from '../../policy/command-parse.ts';
import type { CommandEffect } from '../../policy/commands.ts';
import { fileNames } from '../files/workspace/place.ts';
import { hintsFor } from './hints.ts';
import type { LongOutputs } from './output.ts';
import { refuseUnreadable } from './readable.ts';
import type { Job } from './sandbox/job.ts';
import type { Screen } from './screen.ts';

export interface Wait {
  /** Text or a regular expression. Without it, the wait ends at the prompt or when the output goes quiet. */
  pattern?: string | undefined;
  seconds: number;
}

const quietMs = { atPrompt: 40, running: 600 };
const answerSeconds = 20;
const patternCheckMs = 25;
/** The program is held back while this much waits to be rendered. */
const maxBacklog = 256_000;
const maxUnfinished = 200_000;
const maxEchoes = 200;

/** The last pattern that ran out of time, and until when it counts as plain text alone. */
let slow = { pattern: '', until: 0 };

/** A pattern comes from the agent, and must not be able to stall the host. */
function matches(text: string, pattern: string): boolean {
  if (text.toLowerCase().includes(pattern.toLowerCase())) return true;
  // A tag such as [ready] would match any one of its letters.
  if (/^\[[a-z ]{2,}\]$/i.test(pattern)) return false;
  if (slow.pattern === pattern && Date.now() < slow.until) return false;
  const tested = attempt(() => withinCpu(100, () => new RegExp(pattern, 'im').test(text)));
  if (!tested) slow = { pattern, until: Date.now() + 1000 };
  return tested?.result ?? false;
}

/** The echo may still be arriving, and then the text ends in its first part. */
function withoutEcho(text: string, line: string): string {
  if (text.includes(line)) return text.replace(line, '');
  const at = text.indexOf(line.slice(0, 4), text.lastIndexOf('\n'));
  return at >= 0 && line.startsWith(text.slice(at)) ? text.slice(0, at) : text;
}

/** Whether a terminal runs its command with no shell behind it. */
export const runsAlone = ({ secrets, command }: CommandEffect): boolean => secrets && command !== '';

export class Terminal {
  readonly id: string;
  readonly job: Job;
  readonly ports: number[];
  readonly #pty: IPty;
  readonly #screen: Screen;
  readonly #changed = new Emitter();
  /** Input that the shell has not acted on yet. */
  #unfinished = '';
  /** Lines typed since the last reading. Their echo does not count as the output that is waited for. */
  #echoes: string[] = [];
  /** The prompt at which they were typed, which is not the one that is waited for either. */
  #oldPrompt = '';
  #backlog = 0;
  /** What the agent has been told already. */
  readonly #told = new Set<string>();
  /** The last command's exit status, while the shell is at its prompt. */
  #atPrompt: number | undefined;
  #exitCode: number | undefined;

  constructor(id: string, job: Job, ports: number[], pty: IPty, screen: Screen) {
    this.id = id;
    this.job = job;
    this.ports = ports;
    this.#pty = pty;
    this.#screen = screen;
    job.attach(pty.pid);
    screen.marked.on((status) => {
      this.#atPrompt = status;
    });
    pty.onData((data) => void this.#render(data));
    pty.onExit(async ({ exitCode }) => {
      await Promise.all([job.finish(), screen.write('')]);
      this.#exitCode = exitCode;
      this.#changed.emit();
    });
  }

  get isOpen(): boolean {
    return this.#exitCode === undefined;
  }

  get isAtPrompt(): boolean {
    return this.#atPrompt !== undefined;
  }

  get state(): string {
    const { stopReason } = this.job;
    if (stopReason) return `ended. ${stopReason.message}`;
    if (!this.isOpen) return `ended, exit code: ${this.#exitCode}`;
    if (this.#atPrompt === undefined) return 'running';
    return this.job.command ? `at the prompt, exit code: ${this.#atPrompt}` : 'at the prompt';
  }

  /** Input is judged with whatever the shell will join it to, so splitting a command hides nothing. */
  effectOf(input: string): CommandEffect {
    if (!this.isOpen || this.job.stopReason) throw new Failure('not_found', `Terminal ${this.id} has ${this.state}`);
    if (this.#unfinished.length > maxUnfinished) {
      throw new Failure('limit', 'The shell holds too much unfinished input. Interrupt it.');
    }
    refuseUnreadable(this.#unfinished + input);
    return {
      ...this.job.effect,
      command: this.#unfinished + input,
      typed: true,
      push: undefined,
      ignored: undefined,
      ...(runsAlone(this.job.effect) && { toProgram: true }),
    };
  }

  type(input: string, judged: CommandEffect): void {
    const { command } = this.effectOf(input);
    if (command !== judged.command) throw new Failure('changed', 'Other input reached the terminal first. Try again.');
    this.job.cleared('input', judged);
    this.#unfinished = unfinishedPart(command);
    this.#echoes = command
      .split('\n')
      .slice(-maxEchoes)
      .map((line) => line.trim());
    this.#oldPrompt = this.#screen.cursorLine;
    this.#atPrompt = undefined;
    this.#pty.write(input.replaceAll('\n', '\r'));
  }

  interrupt(): void {
    if (!this.isOpen) return;
    this.#unfinished = '';
    this.#atPrompt = undefined;
    this.#pty.write('\x03');
  }

  async ready(ms: number, signal: AbortSignal): Promise<void> {
    const prompted = this.#changed.until(() => this.#atPrompt !== undefined || !this.isOpen, signal);
    await within(ms, prompted, () => {
      throw new Failure('timeout', 'The shell did not start.');
    });
  }

  /** Waits, then gives the state and what is new on the screen. */
  async read(wait: Wait, signal: AbortSignal, outputs: LongOutputs): Promise<Part[]> {
    await this.#wait(wait, signal);
    await this.job.checkWorkspace();
    const unanswered = await this.job.proposals.answers(answerSeconds, signal);
    const missed = wait.pattern && !this.#shows(wait.pattern) ? ['The text that you waited for has not appeared.'] : [];
    const { text, dropped } = this.#screen.read();
    if (text) this.#echoes = [];
    const lost = dropped ? ['Earlier output has scrolled away.'] : [];
    return [
      `terminal ${this.id}: ${this.state}`,
      ...missed,
      ...lost,
      ...(text ? outputs.abridged(this.job.session, text) : ['No new output.']),
      ...unanswered,
      ...this.#news(text),
    ];
  }

  /** Each is said once for a terminal, or for a command in it. */
  #news(text: string): Part[] {
    const { job } = this;
    const isNew = (key: string): boolean => !this.#told.has(key) && Boolean(this.#told.add(key));
    const hidden = [...(job.occupant?.pins.hidden.keys() ?? [])].filter((path) => existsSync(path) && isNew(path));
    const unserved = ((job.pid && job.sandbox?.ports?.(job.pid)) || []).filter(
      (port) =>
        !this.ports.includes(port) &&
        !job.link?.leadsOut(port) &&
        new RegExp(`\\b${port}\\b`).test(text) &&
        isNew(`${port}`),
    );
    const failed = Boolean(this.#atPrompt ?? this.#exitCode);
    const hints = hintsFor({ job, command: job.command, text: text.slice(-8000), failed });
    const why = 'These files may hold secrets and read as a comment here. If a command needs them, set secrets:';
    const reach = job.effect.network ? 'this terminal' : 'your commands';
    return [
      ...(hidden.length > 0 ? [why, fileNames(hidden.slice(0, 30).join('\n'))] : []),
      ...unserved.map(
        (port) =>
          `Port ${port} is in the network namespace of ${reach}. The browser reaches it only from a terminal that was opened with it in ports.`,
      ),
      ...hints.filter((hint) => isNew(`${job.command} ${hint}`)),
    ];
  }

  close(): Promise<void> {
    return this.job.endGently(new Failure('cancelled', 'It was closed.'));
  }

  async #render(data: string): Promise<void> {
    this.#backlog += data.length;
    if (this.#backlog > maxBacklog) this.#pty.pause();
    await this.#screen.write(data);
    this.#backlog -= data.length;
    if (this.#backlog === 0) this.#pty.resume();
    this.#changed.emit();
  }

  #shows(pattern: string): boolean {
    const { text } = this.#screen.peek();
    const isOld = this.#echoes.length > 0 && text.startsWith(this.#oldPrompt);
    return matches(this.#echoes.reduce(withoutEcho, isOld ? text.slice(this.#oldPrompt.length) : text), pattern);
  }

  async #wait({ pattern, seconds }: Wait, signal: AbortSignal): Promise<void> {
    const done = deferred<void>();
    let quiet: NodeJS.Timeout | undefined;
    let check: NodeJS.Timeout | undefined;
    let pauseMs = patternCheckMs;
    const consider = (): void => {
      clearTimeout(quiet);
      if (!this.isOpen) done.resolve();
      else if (!pattern) {
        quiet = setTimeout(done.resolve, this.#atPrompt === undefined ? quietMs.running : quietMs.atPrompt);
      } else {
        check ??= setTimeout(() => {
          check = undefined;
          const began = performance.now();
          if (this.#shows(pattern)) done.resolve();
          // A look at a long history is slow, and most of the time must stay with other calls.
          pauseMs = Math.min(1000, Math.max(patternCheckMs, 8 * (performance.now() - began)));
        }, pauseMs);
        // The command that was just typed has failed, as a server does that cannot start.
        if (this.#atPrompt && this.#echoes.length > 0) quiet = setTimeout(done.resolve, quietMs.running);
      }
    };
    const off = this.#changed.on(consider);
    consider();
    try {
      await within(seconds * 1000, orAbort(done.promise, signal), () => undefined);
    } finally {
      off();
      for (const timer of [quiet, check]) clearTimeout(timer);
    }
  }
}
