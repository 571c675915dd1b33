// How the site list and the passing grants for sites bear on each other.
import type { SiteLevel } from '../../protocol/owner.ts';
import type { Standing } from '../../protocol/schemas.ts';
import { standingSchema } from '../../protocol/schemas.ts';
import type { Config, Grant } from './config.ts';
import { type Sites, sampleOf, siteEntry, sitePattern, withSite } from './sites.ts';

const rank = (standing: Standing | undefined): number => standingSchema.options.indexOf(standing ?? 'deny');

/** Whether a grant allows more than the owner has just said for `pattern`, by setting or removing its entry in `sites`. */
export function isOverruled(grant: Grant, pattern: string, sites: Sites): boolean {
  if (grant.kind !== 'site' || pattern === '*') return false;
  const sample = sampleOf(grant.site);
  if (!siteEntry({ [pattern]: 'read' }, sample)) return false;
  return rank(grant.level) > rank(siteEntry(sites, sample)?.standing);
}

/** Whether a grant allows more than a site has left, where an entry has lowered it or was removed between two lists. */
export function wasLowered(grant: Grant, before: Sites, after: Sites): boolean {
  const lowered = Object.keys({ ...before, ...after }).filter(
    (pattern) =>
      after[pattern] !== before[pattern] &&
      rank(after[pattern]) < rank(before[pattern] ?? siteEntry(before, sampleOf(pattern))?.standing),
  );
  return lowered.some((pattern) => isOverruled(grant, pattern, after));
}

/** Sets a site's entry, or removes it, and ends the grants for an hour that allow more there. */
export function withSiteSet(config: Config, typed: string, standing: Standing | null): Config {
  const pattern = sitePattern(typed);
  const isGranted = config.timedGrants.some(({ grant }) => grant.kind === 'site' && grant.site === pattern);
  const isOnlyGranted = standing === null && isGranted && !config.sites[pattern];
  const sites = isOnlyGranted ? config.sites : withSite(config.sites, typed, standing);
  return {
    ...config,
    sites,
    timedGrants: config.timedGrants.filter(({ grant }) => !isOverruled(grant, pattern, sites)),
  };
}

/** The site list as it is in force. */
export function siteLevels(sites: Sites, grants: { grant: Grant; lasts: string }[]): SiteLevel[] {
  const levels = new Map(Object.entries(sites).map(([site, level]): [string, SiteLevel] => [site, { site, level }]));
  for (const { grant, lasts } of grants) {
    if (grant.kind !== 'site') continue;
    const { site, level } = grant;
    const entry = siteEntry(sites, sampleOf(site));
    const now = levels.get(site)?.level ?? (entry?.pattern === '*' ? undefined : entry?.standing);
    if (entry?.standing !== 'deny' && rank(level) > rank(now))
      levels.set(site, { site, level, lasts, listed: sites[site] });
  }
  return [...levels.values()];
}
