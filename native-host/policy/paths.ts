// What a path is, going by its name alone. Paths here are absolute and have no symlinks left in them.
import * as z from 'zod';

export const workspacesSchema = z.record(
  z.string().regex(/^(?:\/(?!\.\.?(?:\/|$))[^/\0]+)+$/, 'a workspace is an absolute path, with no . or .. or final /'),
  z.strictObject({
    write: z.boolean().default(false),
    terminal: z.boolean().default(false),
    /** Commands write to .git unasked. */
    git: z.boolean().optional(),
  }),
);
export type Workspaces = z.infer<typeof workspacesSchema>;

export interface Workspace {
  root: string;
  write: boolean;
  terminal: boolean;
  git?: boolean | undefined;
}

/** Whether `path` is `folder` or lies under it. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);

export const listWorkspaces = (workspaces: Workspaces): Workspace[] =>
  Object.entries(workspaces).map(([root, grants]) => ({ root, ...grants }));

/** Where workspaces are nested, the innermost decides. */
export const workspaceOf = (workspaces: Workspaces, path: string): Workspace | undefined =>
  listWorkspaces(workspaces)
    .filter(({ root }) => isWithin(root, path))
    .sort((a, b) => b.root.length - a.root.length)[0];

export const describeWorkspace = ({ root, write, terminal, git }: Workspace): string =>
  `${root} (${write ? 'read, write' : 'read'}${terminal ? ', terminal' : ''}${git ? ', git' : ''})`;

/** What both allow, spelled as in `stored` wherever that allows no more. */
export function narrowWorkspaces(current: Workspaces, stored: Workspaces): Workspaces {
  const narrowed: Workspaces = {};
  for (const root of Object.keys({ ...current, ...stored })) {
    const [now, next] = [workspaceOf(current, root), workspaceOf(stored, root)];
    if (!now || !next) continue;
    const git = now.git && next.git;
    narrowed[root] = { write: now.write && next.write, terminal: now.terminal && next.terminal, ...(git && { git }) };
  }
  for (const { root, write, terminal, git } of listWorkspaces(narrowed)) {
    const outer = workspaceOf(narrowed, root.slice(0, root.lastIndexOf('/')));
    if (!stored[root] && outer?.write === write && outer.terminal === terminal && outer.git === git)
      delete narrowed[root];
  }
  return narrowed;
}

/** APFS ignores letter case, and so takes `ſ` for s and `ﬁ` for fi. HFS+ passes over invisible characters. */
const folded = (path: string): string =>
  /[^ -~]/.test(path)
    ? path
        .replace(/\p{Cf}/gu, '')
        .toLowerCase()
        .toUpperCase()
    : path;

/** Tests the end of a path, or with `folders`, any part of it. It goes by the name that macOS would take it for. */
function named({ files = [], folders = [] }: { files?: string[]; folders?: string[] }): (path: string) => boolean {
  const source = (glob: string): string => glob.replaceAll('.', '\\.').replaceAll('*', '[^/]*');
  const forms = [...files.map((glob) => `${source(glob)}$`), ...folders.map((glob) => `${source(glob)}(?:/|$)`)];
  const pattern = new RegExp(`(?:^|/)(?:${forms.join('|')})`, 'i');
  return (path) => pattern.test(folded(path));
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const looksSecret = named({
  files: words(`
    .env .env.* .env-* .env_* *.env .envrc .dev.vars
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd .vault-token .s3cfg .*_history
    credentials.json .credentials.json credentials.toml client_secret*.json service-account*.json
    secrets.json secrets.yaml secrets.yml secrets.toml *.tfstate *.tfstate.backup *.tfvars
    kubeconfig .kube/config .docker/config.json .config/gh/hosts.yml .cargo/credentials .gem/credentials
  `),
  folders: words('.ssh .gnupg .aws .azure .password-store .config/gcloud'),
});
const looksPublic = named({ files: words('*.example *.sample *.template *.dist *.pub example.env sample.env') });

/** The files that this could be a backup or an editor's copy of: `name~`, `#name#`, `.name.swp`. */
function originalsOf(path: string): string[] {
  const stem = path.replace(/(?:[~#]|\.bak|\.orig|\.sw[a-p])$/i, '');
  return stem === path ? [] : [stem, stem.replace(/(?<=^|\/)[.#](?=[^/]+$)/, '')];
}

/** Whether a file by this name usually holds keys or passwords. */
export const isSecretPath = (path: string): boolean =>
  [path, ...originalsOf(path)].some((one) => looksSecret(one) && !looksPublic(one));

export const isGitPath = named({ folders: ['.git'] });

/** What in a repository can make git run a program. */
export const gitControls = words('config config.worktree commondir hooks');

const lefthookConfigs = words('lefthook .lefthook lefthook-local .lefthook-local').flatMap((name) =>
  words('yml yaml toml json jsonc').map((ending) => `${name}.${ending}`),
);

const looksAutoRun = named({
  files: words(`
    .mcp.json mcp.json opencode.json .aider.conf.yml .claude.json .claude/settings*.json *.code-workspace
    .envrc .mise.toml mise.toml .exrc .nvim.lua .nvimrc .lvimrc .vimrc .dir-locals.el .gdbinit .lldbinit
    .bashrc .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin
    .gitconfig .gitmodules .pre-commit-config.yaml .huskyrc* .ripgreprc
    ${lefthookConfigs.join(' ')}
    .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .cargo/config .cargo/config.toml .devcontainer.json
  `),
  folders: words(`
    .vscode .idea .zed .cursor .windsurf .gemini .codex .devcontainer
    .claude/hooks .claude/commands .claude/agents .claude/skills .husky .githooks .lefthook .lefthook-local
    .config/autostart .config/systemd .config/fish .config/git
  `),
});

/**
 * Whether editors, shells, agents or git run what is here without being asked to. `.git` is `isGitPath`. Some
 * agents keep whole checkouts beside their settings, and a checkout is judged by itself.
 */
export const isAutoRunPath = (path: string): boolean =>
  looksAutoRun(path.replace(/\/\.(?:cursor|codex|windsurf)\/worktrees\//, '/'));

/** Whether a symlink by this name would bring in files that other programs run, from a folder of any name. */
export const holdsAutoRun = named({ files: words('.claude .cargo .config') });

/** Whether CI runs this once it is pushed. Nothing on this machine does. */
export const isWorkflowPath = named({
  files: words(`
    .gitlab-ci.yml .travis.yml .drone.yml .woodpecker.yml azure-pipelines.yml bitbucket-pipelines.yml Jenkinsfile
    .github .gitea .forgejo
  `),
  folders: words(
    '.github/workflows .github/actions .gitea/workflows .forgejo/workflows .circleci .buildkite .woodpecker',
  ),
});

/** Whether a package manager fills this folder. */
export const isPackagePath = named({ folders: words('node_modules site-packages .pnpm-store') });

/** Real paths that no workspace may expose. */
export interface ReservedFolders {
  userHome: string;
  dataHome: string;
  installation: string;
}

/** Why a folder cannot be a workspace, going by its real path. */
export function objectionTo(
  { root, write, terminal }: Workspace,
  { userHome, dataHome, installation }: ReservedFolders,
): string | undefined {
  if (isWithin(root, userHome)) return "it holds your whole home folder. Name a project's folder";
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
