import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Failure } from '../protocol/errors.ts';

/** Everything that Chaperone stores, by its name in the data home. */
const entries = {
  marker: '.chaperone-home',
  config: 'config.json',
  audit: 'audit',
  logs: 'logs',
  run: 'run',
  state: 'state',
  profile: 'profile',
  browserHome: 'browser-home',
  wrapper: 'native-host.sh',
};

export type Home = { root: string } & Record<keyof typeof entries, string>;

export function homeAt(root: string): Home {
  const paths = { ...entries };
  for (const key of Object.keys(entries) as (keyof typeof entries)[]) paths[key] = join(root, entries[key]);
  return { root, ...paths };
}

export function findHome(env: NodeJS.ProcessEnv = process.env): Home {
  // MCP clients pass their settings on without a shell, so `~` arrives as typed.
  const typed = env.CHAPERONE_HOME?.trim() || '~/.chaperone';
  return homeAt(resolve(typed.replace(/^~(?=\/|$)/, () => homedir())));
}

/** Creates the data home. A folder with other things in it is never adopted, since removal trusts the marker. */
export function prepareHome(home: Home): void {
  mkdirSync(home.root, { recursive: true, mode: 0o700 });
  if (!existsSync(home.marker)) {
    const foreign = readdirSync(home.root).find((name) => !Object.values(entries).includes(name));
    if (foreign !== undefined && !existsSync(home.marker)) {
      throw new Failure('invalid_input', `${home.root} holds other files. Set CHAPERONE_HOME to an empty folder.`);
    }
    chmodSync(home.root, 0o700);
    writeFileSync(home.marker, 'This folder is a Chaperone data home.\n', { mode: 0o600 });
  }
  for (const folder of [home.audit, home.logs, home.run, home.state])
    mkdirSync(folder, { recursive: true, mode: 0o700 });
}
