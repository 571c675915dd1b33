import type { Fence, Place } from '../../protocol/fence.ts';
import { isPublicHost } from '../policy/addresses.ts';
import type { Config } from '../policy/config.ts';
import { domainOf } from '../policy/sites.ts';

const urlOf = (pattern: string): URL => new URL(pattern.replace('*.', 'https://'));

function placeOf(pattern: string): Place {
  const { hostname: host, port } = urlOf(pattern);
  return port && !isPublicHost(host) ? { host, port } : { host };
}

function endpointsOf(pattern: string, withSockets: boolean): string[] {
  const { hostname, port, protocol } = urlOf(pattern);
  const hosts = [hostname];
  if (pattern.startsWith('*.')) hosts.push(`*.${hostname}`);
  else if (isPublicHost(hostname) && domainOf(hostname) === hostname) hosts.push(`www.${hostname}`);
  const scheme = withSockets ? '' : `${protocol}//`;
  return hosts.map((host) => `${scheme}${host}:${port || (protocol === 'https:' ? 443 : 80)}`);
}

/** The fence for one profile: `configs` are those in force for its agents, and `visiting` their approved visits. */
export function fenceFor(configs: readonly Config[], visiting: readonly string[]): Fence {
  const entries = configs.flatMap(({ sites }) => Object.entries(sites));
  const at = (...standings: string[]): string[] => [
    ...new Set(entries.filter(([, standing]) => standings.includes(standing)).map(([pattern]) => pattern)),
  ];
  const reviewed = at('review');
  const open = [...at('read', 'review', 'act'), ...visiting];
  const isStrict = configs.some(({ network }) => network === 'strict') && !open.includes('*');
  return {
    only: isStrict
      ? [...new Set(open.flatMap((pattern) => endpointsOf(pattern, !reviewed.includes(pattern))))]
      : undefined,
    noSocketsTo: at('deny', 'review').map(placeOf),
    // The browser matches a page by its host alone, which would take in every other port on this machine.
    noSocketsFrom: reviewed.map(placeOf).flatMap(({ host, port }) => (port ? [] : host)),
  };
}
