// Asks the owner about what a command left in a repository. The command is over by then, so a late yes still counts.
import { randomUUID } from 'node:crypto';
import { orAbort, within } from '../../../../protocol/async.ts';
import { Failure } from '../../../../protocol/errors.ts';
import { clip } from '../../../../protocol/text.ts';
import { untrusted } from '../../../../protocol/untrusted.ts';
import type { Part } from '../../../base/parts.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import type { Session } from '../../../kernel/sessions.ts';
import type { Proposal } from '../git/proposal.ts';

interface Open {
  meanwhile: string;
  id?: string;
  over: Promise<void>;
}

const subjects = {
  gitAddress: 'The command set the address of a remote or submodule',
  gitContent: 'The command put files that other programs run into git',
};

export class Proposals {
  readonly #kernel: Kernel;
  readonly #session: Session;
  readonly #open = new Set<Open>();

  constructor(kernel: Kernel, session: Session) {
    this.#kernel = kernel;
    this.#session = session;
  }

  put(proposal: Proposal): void {
    const open: Open = {
      meanwhile: `${subjects[proposal.effect.kind]}. ${proposal.meanwhile}`,
      over: Promise.resolve(),
    };
    this.#open.add(open);
    open.over = this.#ask(proposal, open).finally(() => this.#open.delete(open));
  }

  /** Waits for the answers, and tells of those that have not come. */
  async answers(seconds: number, signal: AbortSignal): Promise<Part[]> {
    if (this.#open.size === 0) return [];
    const all = Promise.all([...this.#open].map(({ over }) => over));
    await within(seconds * 1000, orAbort(all, signal), () => undefined);
    return [...this.#open].map(
      ({ meanwhile, id }) =>
        `${meanwhile} The owner has not answered yet.${id ? ` Call approval_wait with id=${id}.` : ''}`,
    );
  }

  async #ask({ effect, meanwhile, apply }: Proposal, open: Open): Promise<void> {
    const session = this.#session;
    const subject = subjects[effect.kind];
    const what = untrusted(
      'files',
      clip((effect.kind === 'gitAddress' ? effect.settings : effect.names).join('\n'), 2000),
    );
    try {
      const ruling = await this.#kernel.authorize({
        session,
        source: 'command.git',
        effects: () => [effect],
        asking: {
          signal: session.ended,
          identity: randomUUID(),
          asked: ({ view }) => Object.assign(open, { id: view.id }),
          resume: async (_, signal) => {
            const waiting = await this.answers(this.#kernel.config.lastGood.approvals.waitSeconds, signal);
            return waiting.length > 0 ? waiting : ['That request is settled.'];
          },
        },
      });
      if (ruling.refusal) {
        const why =
          ruling.refusal.code === 'approval_denied' ? 'and the owner said no' : "which needs the owner's approval";
        session.notify(`${subject}, ${why}. ${meanwhile}`, what);
      } else {
        await apply();
        session.notify(`${subject}, and the owner has approved, so this is in place:`, what);
      }
    } catch (error) {
      session.notify(`${subject}, which could not be kept. ${Failure.from(error).message} ${meanwhile}`, what);
    }
  }
}
