import * as z from 'zod';
import { levelSchema } from '../../protocol/schemas.ts';
import { describeAllowance, withAllowance } from './command-rules.ts';
import type { Config } from './config.ts';
import { flowSchema, withFlow } from './flows.ts';
import { withSite } from './sites.ts';

/** A standing permission that the owner can give in answer to a request. */
export const grantSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('site'), site: z.string(), level: levelSchema }),
  flowSchema.extend({ kind: z.literal('flow') }),
  z.object({ kind: z.literal('script'), origin: z.string() }),
  z.object({ kind: z.literal('command'), prefix: z.string(), hosts: z.array(z.string()), git: z.boolean() }),
]);
export type Grant = z.infer<typeof grantSchema>;

export function describeGrant(grant: Grant): string {
  switch (grant.kind) {
    case 'site':
      return `Allow ${grant.site} at level ${grant.level}`;
    case 'command':
      return `Allow "${grant.prefix}" ${describeAllowance(grant)}; it runs the workspace's own scripts`;
    case 'flow':
      return `Allow text from ${grant.from} to go to ${grant.to}`;
    case 'script':
      return `Allow page script on ${grant.origin}`;
  }
}

export function withGrant(config: Config, grant: Grant): Config {
  switch (grant.kind) {
    case 'site':
      return { ...config, sites: withSite(config.sites, grant.site, grant.level) };
    case 'command':
      return { ...config, commands: { ...config.commands, rules: withAllowance(config.commands.rules, grant) } };
    case 'flow':
      return { ...config, flows: withFlow(config.flows, grant) };
    case 'script':
      return { ...config, scriptOrigins: [...new Set([...config.scriptOrigins, grant.origin])] };
  }
}
