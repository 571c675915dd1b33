import type { Command } from 'commander';
import { requireGrant, storedGrants, withoutGrant } from '../approvals/grant-book.ts';
import { readConfig, updateConfig } from '../config/file.ts';
import { findHome } from '../home.ts';
import { withRunningHost } from '../transport/owner-client.ts';
import { reports } from './report.ts';

export function addGrantCommands(program: Command): void {
  const grant = program.command('grant').description('what you have allowed beyond the site list and the workspaces');
  reports(grant.command('list').description('show each grant and how long it lasts'), async () => {
    const home = findHome();
    const data =
      (await withRunningHost(home, (host) => host.call('state', {})))?.grants ?? storedGrants(readConfig(home));
    const lines = data.map(({ id, label, lasts }) => `${id}  ${label}, ${lasts}`);
    return { data, lines: lines.length > 0 ? lines : ['There are no grants.'] };
  });
  grant
    .command('revoke <id>')
    .description('take a grant back')
    .action(async (typed: string) => {
      const [home, id] = [findHome(), typed.trim().toLowerCase()];
      const byHost = await withRunningHost(home, (host) => host.call('revoke', { id }).then(() => true));
      if (!byHost) {
        requireGrant(storedGrants(readConfig(home)), id);
        await updateConfig(home, (config) => withoutGrant(config, id));
      }
      console.log('Revoked.');
    });
}
