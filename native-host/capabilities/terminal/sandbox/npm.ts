// What the host needs to know of npm's settings.

import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { mayBeSecretName } from '../../../../protocol/secret-names.ts';
import { foldersAbove } from '../../../platform/paths.ts';
import { siteIn } from '../../../policy/command-needs.ts';
import { readSettings } from '../read-settings.ts';

const hasCredentials = (text: string): boolean =>
  /\/\/[^\s/]*@/.test(text) || text.split(/[^\w-]+/).some(mayBeSecretName);

/** Most projects keep only settings in .npmrc, and would silently build differently without them. */
export function isPlainNpmrc(path: string): boolean {
  const text = basename(path) === '.npmrc' ? readSettings(path) : undefined;
  return text !== undefined && !text.includes('\0') && !hasCredentials(text);
}

const registryIn = (folder: string): string | undefined =>
  /^\s*registry\s*=\s*"?([^\s"]+)/m.exec(readSettings(join(folder, '.npmrc')) ?? '')?.[1];

/** The registry that npm would use in `cwd`, without the tokens that go with it. */
export function npmRegistry(cwd: string, root: string): string {
  const folders = [cwd, ...foldersAbove(cwd, root), root].filter((folder) => isPlainNpmrc(join(folder, '.npmrc')));
  const saved = [...folders, homedir()].map(registryIn).find(Boolean);
  const chosen = process.env.npm_config_registry ?? process.env.NPM_CONFIG_REGISTRY ?? saved ?? '';
  const [site] = siteIn(chosen);
  return site ? `${site}${new URL(chosen).pathname}` : 'https://registry.npmjs.org/';
}
