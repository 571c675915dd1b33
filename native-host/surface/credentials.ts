// Which secrets Chaperone holds, by name. No value is ever read into a report.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Home } from '../home.ts';
import { installed } from '../install/package.ts';

const rowsSchema = z.array(z.tuple([z.string(), z.number()]));

/** The sites for which a profile has saved cookies, with their number. A running browser saves every 30 s. */
export async function sitesWithCookies({ profile }: Home): Promise<{ site: string; cookies: number }[]> {
  const file = ['Network/Cookies', 'Cookies']
    .map((name) => join(profile, 'Default', name))
    .find((path) => existsSync(path));
  if (!file) return [];
  const { Database } = await (await import('sql.js')).default({ locateFile: () => installed.sqlite });
  const database = new Database(readFileSync(file));
  try {
    if (database.exec("select 1 from sqlite_master where name = 'cookies'").length === 0) return [];
    const [result] = database.exec("select ltrim(host_key, '.') as site, count(*) from cookies group by site");
    return rowsSchema.parse(result?.values ?? []).map(([site, cookies]) => ({ site, cookies }));
  } finally {
    database.close();
  }
}
