import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { Failure } from '../../protocol/errors.ts';
import { visibleLine } from '../../protocol/text.ts';
import { readConfig } from '../config/file.ts';
import { findHome } from '../home.ts';
import { packageRoot } from '../install/package.ts';
import { describeWorkspace, isWithin, listWorkspaces, type Workspace } from '../policy/paths.ts';
import { expandPath, realPath, realPathOf } from '../workspace/resolve.ts';
import { changeConfig } from './change-config.ts';
import { reports } from './report.ts';

/** Why a folder cannot be a workspace. */
function objection({ root, write, terminal }: Workspace): string | undefined {
  const stats = statSync(root, { throwIfNoEntry: false });
  const [dataHome, installation] = [realPath(findHome().root), realPath(packageRoot)];
  if (!stats) return 'it does not exist';
  if (!stats.isDirectory()) return 'it is not a folder';
  if (isWithin(root, realPath(homedir()))) return "it holds your whole home folder. Name a project's folder";
  if (['/proc', '/sys', '/dev'].some((system) => isWithin(system, root))) return 'it belongs to the system';
  if (isWithin(dataHome, root)) return "it is in Chaperone's data home";
  if ((write || terminal) && isWithin(root, dataHome)) {
    return "it holds Chaperone's data home, so it can only be read, with no terminal";
  }
  if (write && (isWithin(root, installation) || isWithin(installation, root))) {
    return "it holds Chaperone's own code, so it can only be read";
  }
  return undefined;
}

async function add(typed: string, { write = false, terminal = false }: Partial<Workspace>): Promise<void> {
  if (!typed.trim()) throw new Failure('invalid_input', 'Name a folder.');
  const workspace = { root: realPathOf(typed), write, terminal };
  const why = objection(workspace);
  if (why) throw new Failure('invalid_input', `${workspace.root} cannot be a workspace: ${why}.`);
  await changeConfig((config) => ({
    ...config,
    workspaces: { ...config.workspaces, [workspace.root]: { write, terminal } },
  }));
  console.log(visibleLine(describeWorkspace(workspace)));
}

async function remove(typed: string): Promise<void> {
  await changeConfig((config) => {
    // The folder may have been replaced by a symlink since it was added.
    const root = [resolve(expandPath(typed)), realPathOf(typed)].find((path) => config.workspaces[path]);
    if (!root) throw new Failure('not_found', `${realPathOf(typed)} is not a workspace.`);
    const { [root]: _, ...workspaces } = config.workspaces;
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
    .action(add);
  workspace.command('remove <folder>').description('take a folder off the list; its files stay').action(remove);
  reports(workspace.command('list').description('show the list'), () => {
    const all = listWorkspaces(readConfig(findHome()).workspaces);
    const data = all.map(({ root, ...grants }) => ({ path: root, ...grants }));
    return { data, lines: all.length > 0 ? all.map(describeWorkspace) : ['No workspaces are declared.'] };
  });
}
