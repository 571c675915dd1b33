// What a command left in a repository that only the owner can let stay.
import * as z from 'zod';
import { workspaceOf } from './paths.ts';
import { type Finding, forbidden, type Rules, type Situation } from './rule.ts';

const inRepository = z.object({ root: z.string(), repository: z.string() });

export const gitEffects = [
  /** The address of a remote or submodule, as lines of `key = value`. */
  inRepository.extend({ kind: z.literal('gitAddress'), settings: z.array(z.string()) }),
  /** Files that other programs run, in commits or the index, with content that the owner never had. */
  inRepository.extend({
    kind: z.literal('gitContent'),
    names: z.array(z.string()),
    diff: z.string(),
    mayBePushed: z.boolean().optional(),
  }),
] as const;
export type GitEffect = z.infer<(typeof gitEffects)[number]>;

/** No profile allows these unasked, since they act outside the sandbox. */
const asking =
  (rule: string, reason: string) =>
  ({ root }: GitEffect, { config }: Situation): Finding[] =>
    workspaceOf(config.workspaces, root)?.write
      ? [{ rule, risk: 'high', floor: 'ask', reason }]
      : [forbidden('file.read-only', 'This workspace is read-only.')];

export const gitRules: Rules<GitEffect> = {
  gitAddress: {
    changes: true,
    assess: asking('git.address', "The owner's own next push or fetch would go to this address."),
    describe: ({ repository, settings }) => ({
      what: 'Keep the address of a remote or submodule',
      where: repository,
      detail: settings.join('\n'),
      format: 'code',
    }),
  },
  gitContent: {
    changes: true,
    assess: (effect, situation) => {
      const reason = 'Other programs run these files by themselves, and a checkout would bring them in.';
      const pushed = ' The command had network: if it pushed them, a no does not take them off the remote.';
      return asking('git.content', effect.mayBePushed ? reason + pushed : reason)(effect, situation);
    },
    describe: ({ repository, names, diff }) => ({
      what: 'Keep in git files that other programs run',
      where: `${repository}: ${names.join(', ')}`,
      detail: diff,
      format: 'diff',
    }),
  },
};
