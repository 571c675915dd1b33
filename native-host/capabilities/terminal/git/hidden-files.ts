// Git cannot replace a hidden file, and would stop halfway through a reset or a stash at one that differs from its commit.

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * A variable that gives bash a function `git`, which marks these tracked files `skip-worktree` while git runs. Git then
 * leaves them be. A hard reset to another version writes all other files
 * and then fails, so a mixed one finishes it.
 */
export function passingOver(paths: string[]): Record<string, string> {
  if (paths.length === 0) return {};
  const body = `local path status marked=()
    if [[ " $* " =~ \\ (reset|stash|checkout|switch|restore|rebase|pull)\\  ]]; then
      for path in ${paths.map(quoted).join(' ')}; do
        [[ $(command git -C "\${path%/*}" ls-files -t -- ":(literal)\${path##*/}" 2>/dev/null) == H* ]] || continue
        command git -C "\${path%/*}" update-index --skip-worktree -- "\${path##*/}" 2>/dev/null && marked+=("$path")
      done
    fi
    command git "$@" && status=0 || status=$?
    if (( status == 128 && \${#marked[@]} )) && [[ $1 == reset && " $* " == *' --hard '* ]]; then
      command git "\${@/#--hard/--mixed}" &>/dev/null && command git diff --quiet && status=0 &&
        echo 'The reset was then completed. Hidden files were left as they are.' >&2
    fi
    for path in "\${marked[@]}"; do
      command git -C "\${path%/*}" update-index --no-skip-worktree -- "\${path##*/}" 2>/dev/null || :
    done
    return $status`;
  return { 'BASH_FUNC_git%%': `() { ${body}\n}` };
}
