// Git cannot replace a hidden file, and would stop halfway through a reset or a stash at one that differs from its commit.

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * A variable that gives bash a function `git`, which marks these tracked files `skip-worktree` while git runs, so that git
 * leaves them be. Their entries lose their file times, so that git refuses beforehand what would change them.
 */
export function passingOver(paths: string[]): Record<string, string> {
  if (paths.length === 0) return {};
  const body = `local path tag mode id stage name status marked=()
    if [[ " $* " =~ \\ (reset|stash|checkout|switch|restore|rebase|pull)\\  ]]; then
      for path in ${paths.map(quoted).join(' ')}; do
        read -r tag mode id stage _ <<<"$(command git -C "\${path%/*}" ls-files -ts -- ":(literal)\${path##*/}" 2>/dev/null)"
        [[ $tag$stage == H0 ]] || continue
        name=$(command git -C "\${path%/*}" rev-parse --show-prefix)\${path##*/}
        command git -C "\${path%/*}" update-index --cacheinfo "$mode,$id,$name" --skip-worktree -- "\${path##*/}" \\
          2>/dev/null && marked+=("$path")
      done
    fi
    command git "$@" && status=0 || status=$?
    for path in "\${marked[@]}"; do
      command git -C "\${path%/*}" update-index --no-skip-worktree -- "\${path##*/}" 2>/dev/null || :
    done
    return $status`;
  return { 'BASH_FUNC_git%%': `() { ${body}\n}` };
}
