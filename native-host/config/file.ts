import { existsSync, readFileSync } from 'node:fs';
import { lock } from 'proper-lockfile';
import writeFile from 'write-file-atomic';
import { Failure, messageOf } from '../../protocol/errors.ts';
import { parseInput } from '../../protocol/rpc.ts';
import { type Home, prepareHome } from '../home.ts';
import { type Config, configSchema, defaultConfig } from '../policy/config.ts';

export function readConfig(home: Home): Config {
  if (!existsSync(home.config)) return defaultConfig();
  try {
    return parseInput(configSchema, JSON.parse(new TextDecoder().decode(readFileSync(home.config))));
  } catch (error) {
    throw new Failure(
      'config_invalid',
      `The config ${home.config} cannot be used: ${messageOf(error)}. Nothing is allowed until the owner mends or removes it.`,
    );
  }
}

/** Changes the stored config under a lock, so that two commands at once lose nothing. */
export async function updateConfig(home: Home, change: (config: Config) => unknown): Promise<Config> {
  prepareHome(home);
  const release = await lock(home.config, {
    realpath: false,
    lockfilePath: `${home.run}/config.lock`,
    stale: 5000,
    retries: { retries: 200, minTimeout: 10, maxTimeout: 50 },
  });
  try {
    const config = parseInput(configSchema, change(readConfig(home)));
    await writeFile(home.config, `${JSON.stringify(config, null, 2)}\n`, { mode: 0o600 });
    return config;
  } finally {
    await release();
  }
}
