import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Failure } from '../../../protocol/errors.ts';
import { visibleLine } from '../../../protocol/text.ts';
import { findHome } from '../../base/home.ts';
import { readConfig } from '../../kernel/config/file.ts';
import { checkWorkspace } from '../../kernel/config/workspaces.ts';
import { platform } from '../../platform/index.ts';
import { expandPath, realPathOf } from '../../platform/paths.ts';
import { describeWorkspace, listWorkspaces, type Workspace, type Workspaces } from '../../policy/paths.ts';
import { changeConfig } from './change-config.ts';
import { reports } from './report.ts';

async function add(typed: string, { write = false, terminal = false, git }: Partial<Workspace>): Promise<void> {
  if (!typed.trim()) throw new Failure('invalid_input', 'Name a folder.');
  if (git && !(write && terminal)) throw new Failure('invalid_input', '--git needs --write and --terminal as well.');
  const grants = { write, terminal, ...(git && { git }) };
  const workspace = { root: realPathOf(typed), ...grants };
  checkWorkspace(findHome(), workspace);
  await changeConfig((config) => ({
    ...config,
    workspaces: { ...config.workspaces, [workspace.root]: grants },
  }));
  console.log(visibleLine(describeWorkspace(workspace)));
}

function rootIn(workspaces: Workspaces, typed: string): string {
  // The folder may have been replaced by a symlink since it was added.
  const root = [resolve(expandPath(typed)), realPathOf(typed)].find((path) => workspaces[path]);
  if (!root) throw new Failure('not_found', `${realPathOf(typed)} is not a workspace.`);
  return root;
}

async function clearCaches(typed: string | undefined): Promise<void> {
  const home = findHome();
  const { workspaces } = readConfig(home);
  const roots = typed === undefined ? Object.keys(workspaces) : [rootIn(workspaces, typed)];
  const sandbox = await platform.openSandbox(Object.keys(workspaces), home.root);
  if (!sandbox.works) throw new Failure('denied', sandbox.problem);
  const { Caches } = await import('../../capabilities/terminal/sandbox/caches.ts');
  for (const root of roots) {
    await new Caches(home).clear(root, sandbox);
    console.log(visibleLine(`${root}: its package caches are empty`));
  }
}

async function remove(typed: string): Promise<void> {
  await changeConfig((config) => {
    const { [rootIn(config.workspaces, typed)]: _, ...workspaces } = config.workspaces;
    return { ...config, workspaces };
  });
  console.log(visibleLine(`${typed}: removed`));
}

export function addWorkspaceCommands(program: Command): void {
  const workspace = program.command('workspace').description('the folders that agents may use');
  workspace
    .command('add <folder>')
    .description('let agents read a folder, or set anew what they may do in it')
    .option('--write', 'also let them change its files')
    .option('--terminal', 'also let them run sandboxed commands in it')
    .option('--git', 'also let their commands use local git unasked; a push still asks')
    .action(add);
  workspace.command('remove <folder>').description('take a folder off the list; its files stay').action(remove);
  workspace.command('clear-caches [folder]').description('empty package caches').action(clearCaches);
  reports(workspace.command('list').description('show the list'), () => {
    const all = listWorkspaces(readConfig(findHome()).workspaces);
    const data = all.map(({ root, ...grants }) => ({ path: root, ...grants }));
    return { data, lines: all.length > 0 ? all.map(describeWorkspace) : ['No workspaces are declared.'] };
  });
}
