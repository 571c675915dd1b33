import { profileSchema, type Standing, standingSchema } from '../../protocol/schemas.ts';
import { narrowCommands } from './command-rules.ts';
import type { Config } from './config.ts';
import { isSameFlow } from './flows.ts';
import { narrowWorkspaces } from './paths.ts';
import { narrowProviders } from './providers.ts';
import { type Sites, standingOf } from './sites.ts';

/** The one that comes first in `order`. */
export const stricter = <T>(order: readonly T[], a: T, b: T): T => (order.indexOf(a) <= order.indexOf(b) ? a : b);

function narrowSites(a: Sites, b: Sites): Sites {
  const standing = (sites: Sites, pattern: string): Standing | undefined =>
    pattern === '*' ? sites['*'] : standingOf(sites, new URL(pattern.replace('*.', 'https://any--host.')));
  const narrowed: Sites = {};
  for (const pattern of Object.keys({ ...a, ...b })) {
    const [first, second] = [standing(a, pattern), standing(b, pattern)];
    if (a[pattern] === 'deny' || b[pattern] === 'deny') narrowed[pattern] = 'deny';
    // A grant under a wider denial has no force, and stays only if both lists have it.
    else if (first === 'deny' || second === 'deny') {
      const [own, other] = [a[pattern], b[pattern]];
      if (own && other) narrowed[pattern] = stricter(standingSchema.options, own, other);
    } else if (first && second) narrowed[pattern] = stricter(standingSchema.options, first, second);
  }
  return narrowed;
}

/**
 * What a running host may take from a changed config without asking: all that allows no more than `current`.
 * A key that is not named here keeps its current value until the owner confirms.
 */
export function narrow(current: Config, stored: Config): Config {
  return {
    ...current,
    policyProfile: stricter(profileSchema.options, current.policyProfile, stored.policyProfile),
    network: stricter(['strict', 'default'], current.network, stored.network),
    provenance: stricter(['strict', 'default'], current.provenance, stored.provenance),
    flows: current.flows.filter((flow) => stored.flows.some((kept) => isSameFlow(flow, kept))),
    paused: current.paused || stored.paused,
    sites: narrowSites(current.sites, stored.sites),
    scriptOrigins: current.scriptOrigins.filter((origin) => stored.scriptOrigins.includes(origin)),
    workspaces: narrowWorkspaces(current.workspaces, stored.workspaces),
    providers: narrowProviders(current.providers, stored.providers),
    commands: narrowCommands(current.commands, stored.commands),
    timedGrants: current.timedGrants.filter(({ id }) => stored.timedGrants.some((kept) => kept.id === id)),
    undo: { maxMegabytes: Math.max(current.undo.maxMegabytes, stored.undo.maxMegabytes) },
    browser: { ...current.browser, headless: stored.browser.headless },
    approvals: {
      ...stored.approvals,
      expirySeconds: Math.min(current.approvals.expirySeconds, stored.approvals.expirySeconds),
    },
  };
}
