// The grants in force, by how long they last.
import { withRule } from './command-rules.ts';
import type { Config } from './config.ts';
import { type Grant, withGrant } from './grants.ts';

/** The config as it stands with these passing grants. A site that the owner has denied since stays denied. */
export const withPassing = (config: Config, grants: readonly Grant[]): Config =>
  grants.reduce(
    (now, grant) => (grant.kind === 'site' && now.sites[grant.site] === 'deny' ? now : withGrant(now, grant)),
    config,
  );

export const liveTimedGrants = ({ timedGrants }: Config, now: number): Config['timedGrants'] =>
  timedGrants.filter(({ expiresAt }) => expiresAt > now);

/** The grants given for good, apart from the site list, each with the config that is left without it. */
export function standingGrants(config: Config): { grant: Grant; without(): Config }[] {
  const { commands, flows, scriptOrigins } = config;
  const allowed = Object.entries(commands.rules).filter(([, { decision }]) => decision === 'allow');
  return [
    ...allowed.map(([prefix, { hosts, git }]) => ({
      grant: { kind: 'command' as const, prefix, hosts, git },
      without: () => ({ ...config, commands: { ...commands, rules: withRule(commands.rules, prefix, null) } }),
    })),
    ...flows.map((flow) => ({
      grant: { kind: 'flow' as const, ...flow },
      without: () => ({ ...config, flows: flows.filter((other) => other !== flow) }),
    })),
    ...scriptOrigins.map((origin) => ({
      grant: { kind: 'script' as const, origin },
      without: () => ({ ...config, scriptOrigins: scriptOrigins.filter((other) => other !== origin) }),
    })),
  ];
}
