// A command's request to a host that has a sealed secret, where the proxy sees each one.
import * as z from 'zod';
import { isSecretName } from '../../protocol/secret-names.ts';
import { shownUrl } from './browser.ts';
import { type Change, changesState, pageRequestSchema } from './page-request.ts';
import { describeRule, type RequestRule, requestRuleSchema, ruleCovering } from './request-rules.ts';
import { lastName } from './request-shape.ts';
import { type Finding, forbidden, type Rules, type Situation } from './rule.ts';
import { type Danger, dangerInShape, dangerOf, dangerReasons } from './sensitive.ts';
import { siteOf } from './sites.ts';

export const commandRequestEffect = pageRequestSchema
  .pick({
    method: true,
    sentAs: true,
    url: true,
    fields: true,
    shape: true,
    says: true,
    opaque: true,
    queries: true,
    deletes: true,
  })
  .extend({
    kind: z.literal('commandRequest'),
    /** The secrets whose stand-ins it carries. */
    sealed: z.array(z.string()),
    /** What it is in git's or a registry's protocol, which read by POST too. */
    service: z.enum(['read', 'push', 'deleteRef', 'publish']).optional(),
    /** It is the push or publish that the command was cleared for, or a client's call to its model. */
    expected: z.boolean().optional(),
    /** It is that push, but with workflows or files that other programs run which its approval did not show. */
    unshown: z.array(z.string()).optional(),
  });
export type CommandRequest = z.infer<typeof commandRequestEffect>;

/** Where a registry's path has the name of a package, which may be called anything. */
const packageName = /(?<=^\/|\/npm\/)[^/]+$|@[^/]+$/;

function dangerIn(request: CommandRequest): Danger | undefined {
  const { service, method, url, shape, says = [] } = request;
  // A body that looks like a package can be sent to any address, such as the one that adds a collaborator.
  if (service === 'publish') {
    const path = new URL(url).pathname.replace(packageName, 'name');
    return dangerInShape({ method, url, shape: { path, selects: shape?.selects ?? [] } });
  }
  // The others name a repository in their path, and their bodies can mean nothing else.
  if (service) return service === 'deleteRef' ? 'destroys' : undefined;
  // No page stands between a command and its request, so every value in it is the agent's.
  const changed = says.map((pair): Change => {
    const [name = '', to = ''] = pair.split(/=(.*)/s);
    return {
      label: '',
      name,
      kind: /^pass(?:w|phrase)|password$/i.test(lastName(name)) && isSecretName(name) ? 'secret' : 'text',
      to,
    };
  });
  return dangerOf({ ...request, kind: 'request', page: new URL(url).origin, action: { changed } });
}

function ruleLike({ method, url, shape, opaque }: CommandRequest): RequestRule | undefined {
  if (!shape || opaque) return undefined;
  const selects = shape.selects.length > 0 ? { selects: shape.selects } : {};
  return requestRuleSchema.safeParse({
    decision: 'allow',
    origin: siteOf(new URL(url)),
    method,
    path: shape.path,
    ...selects,
  }).data;
}

function assess(request: CommandRequest, { config }: Situation): Finding {
  const { method, url, sealed, service, expected, queries } = request;
  const passes = (rule: string, reason: string): Finding => ({ rule, risk: 'low', reason });
  if (!sealed.every((name) => config.secrets[name]?.host === siteOf(new URL(url)))) {
    return forbidden('secret.host', 'That secret is not for this host.');
  }
  const rule = ruleCovering(config.requests, { ...request, kind: 'request' });
  if (rule?.decision === 'deny') return forbidden('request.denied', `A rule refuses this. ${describeRule(rule)}.`);
  const held = { risk: 'high', floor: 'ask' } as const;
  if (rule?.decision === 'ask')
    return { ...held, rule: 'request.asked', reason: `A rule asks about this. ${describeRule(rule)}.` };
  if (sealed.length === 0) return passes('connect.request', 'This request carries no secret.');
  const danger = dangerIn(request);
  if (danger) return { ...held, rule: `request.${danger}`, reason: dangerReasons[danger] };
  if (request.unshown) {
    const reason = 'The command has since committed workflows, or files that other programs run.';
    return { ...held, rule: 'secret.unshown', reason };
  }
  if (!changesState(method) || queries || service === 'read') return passes('secret.read', 'This only reads.');
  if (expected) return { rule: 'secret.expected', risk: 'moderate', reason: 'The command was allowed to send this.' };
  if (rule) return { rule: 'request.rule', risk: 'moderate', reason: 'A rule covers this.' };
  const like = ruleLike(request);
  const offers: Finding['offers'] = like ? [{ kind: 'request', rule: like }] : [];
  return { ...held, rule: 'secret.change', reason: "This would change something with the owner's secret.", offers };
}

export const commandRequestRules: Rules<CommandRequest> = {
  commandRequest: {
    changes: true,
    assess: (request, situation) => [assess(request, situation)],
    describe: ({ method, url, sealed, fields, unshown = [] }) => ({
      what: `Send a command's request${sealed.length > 0 ? ` with secret ${sealed.join(', ')}` : ''}`,
      where: `${method} ${shownUrl(url)}`,
      detail: [fields, ...unshown].join('\n') || undefined,
    }),
  },
};
