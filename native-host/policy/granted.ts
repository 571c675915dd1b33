// The grants in a config that are not entries of the site list, as the owner lists and revokes them.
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
