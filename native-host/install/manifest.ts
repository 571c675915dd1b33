import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFile from 'write-file-atomic';
import template from '../../manifests/native-host.json';
import type { Home } from '../home.ts';
import { installed } from './package.ts';

export const shellQuote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

export const manifestPath = (profile: string): string => join(profile, 'NativeMessagingHosts', `${template.name}.json`);

/** The browser lacks the owner's PATH, so Node is named in full. */
export const wrapperText = (): string =>
  `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(installed.relay)} "$@"\n`;

/** Done at each launch, so that it follows a Node upgrade or a move of the package. */
export function installManifest(home: Home): void {
  const path = manifestPath(home.profile);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFile.sync(home.wrapper, wrapperText(), { mode: 0o700, fsync: false });
  writeFile.sync(path, JSON.stringify({ ...template, path: home.wrapper }, null, 2), { mode: 0o600, fsync: false });
}
