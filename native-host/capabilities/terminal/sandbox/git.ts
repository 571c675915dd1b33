// What the host needs to know of git's settings, read without running git in a workspace.
import { lstatSync } from 'node:fs';
import { attempt } from '../../../base/attempt.ts';
import { parseIndex } from '../../files/git/index-file.ts';
import { gitFoldersOf, readFile } from '../../files/git/state.ts';
import { readSettings } from '../read-settings.ts';
import { stampOf } from './scan.ts';

const maxIndexBytes = 200_000_000;

export interface Tracked {
  /** The blob of each file in the index, by its name. */
  ids: Map<string, string>;
  /** The repository has a filter of its own, such as git-crypt. */
  hasFilter: boolean;
  repository?: string | undefined;
}

const latestIndex = { stamp: '', ids: new Map<string, string>() };

export function trackedIn(workTree: string): Tracked {
  const { own, common } = gitFoldersOf(workTree) ?? {};
  if (!own) return { ids: new Map(), hasFilter: false };
  const stamp = `${own} ${stampOf(attempt(() => lstatSync(`${own}/index`)))}`;
  if (latestIndex.stamp !== stamp) {
    const bytes = readFile(`${own}/index`, maxIndexBytes);
    Object.assign(latestIndex, {
      stamp,
      ids: new Map((bytes && parseIndex(bytes))?.map(({ name, id }) => [name, id])),
    });
  }
  return {
    repository: common,
    ids: latestIndex.ids,
    hasFilter: /^\s*\[filter\b/im.test(readSettings(`${common}/config`) ?? ''),
  };
}

/** Those of the paths that git tracks. Each comes with its name in its repository. */
export const trackedAmong = (names: ReadonlyMap<string, string>): string[] =>
  [...names].flatMap(([path, name]) => (trackedIn(path.slice(0, -name.length - 1)).ids.has(name) ? path : []));
