import { foldersAbove } from '../../../platform/paths.ts';
import { siteIn } from '../../../policy/command-needs.ts';
import { gitFoldersOf, readFile } from '../../files/git/state.ts';

/** The sites of the remotes of the repository around `cwd`. */
export function remoteSites(cwd: string, root: string, withSubmodules: boolean): string[] {
  const folders = [cwd, ...foldersAbove(cwd, root), root];
  const repository = folders.map((folder) => gitFoldersOf(folder)?.common).find(Boolean);
  const settings = (repository && readFile(`${repository}/config`)?.toString()) || '';
  const submodules = withSubmodules ? folders.map((folder) => readFile(`${folder}/.gitmodules`)).find(Boolean) : '';
  const addresses = [...`${settings}\n${submodules}`.matchAll(/^\s*(?:push)?url\s*=\s*(\S+)/gim)];
  return addresses.flatMap(([, address = '']) => siteIn(address));
}
