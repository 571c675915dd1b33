import { isDeepStrictEqual } from 'node:util';
import { configSchema } from '../../policy/config.ts';
import { describeGrant } from '../../policy/grants.ts';

const changeLine = /^timedGrants: (\[.*\]) → (\[.*\])$/s;

/** The log has the whole list of grants for an hour, before and after. Any other line of a config change stays as it is. */
export function wordTimedGrants(line: string): string[] {
  const lists = changeLine.exec(line)?.slice(1);
  if (!lists) return [line];
  try {
    const [before = [], after = []] = lists.map((list) => configSchema.shape.timedGrants.parse(JSON.parse(list)));
    const onlyIn = (one: typeof before, other: typeof before): string[] =>
      one
        .filter((timed) => !other.some((each) => isDeepStrictEqual(each, timed)))
        .map(({ grant }) => describeGrant(grant));
    const worded = [
      ...onlyIn(after, before).map((label) => `added for an hour: ${label}`),
      ...onlyIn(before, after).map((label) => `ended: ${label}`),
    ];
    return worded.length > 0 ? worded : [line];
  } catch {
    // The log clips long lines.
    return [line];
  }
}
