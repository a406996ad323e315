# Tells the caller which files kept git from running, and how to go on. main/core/confinement/hints.ts knows the words.

# Copies the paths on standard input that git cannot change, each after "h" if it is hidden and "p" if not.
refused_paths() { "$guard/git" --drawbridge-refused "$top"; }

# Reads the output of `refused_paths`, and ends the script if there is any.
refuse_if_any() {
  local entry path seen=$'\n' protected= hidden= message
  while IFS= read -rd '' entry; do
    [[ $seen == *$'\n'"$entry"$'\n'* ]] && continue
    seen+=$entry$'\n'
    path=$top/${entry:1}
    path=${path//\\/\\\\} && path=${path//\"/\\\"} && path=${path//$'\n'/\\n} && path=${path//$'\t'/\\t}
    if [[ $entry == h* ]]; then hidden+="${hidden:+, }\"$path\""; else protected+="${protected:+, }\"$path\""; fi
  done
  [[ $protected || $hidden ]] || return 0

  message="Drawbridge did not run \`git $subcommand\`, and it changed nothing."
  if [[ $hidden ]]; then
    message+=" It would change files that the user has hidden: $hidden. No confined command can change those, so ask the user to run it."
  else
    message+=" It would change protected files. Run it again through shell_exec with protected_files: [$protected], which asks the user once and keeps it confined."
  fi
  printf 'error: %s\n' "$message" >&2
  exit 128
}

# Git would delete the worktree's files up to the first that it cannot, and then forget the worktree. No request
# helps here, because a protected worktree's `.git` file can never be changed.
refuse_to_remove_worktree() {
  local line top entry
  parse_arguments '' "$@"
  local name=${operands[0]:-${pathspecs[0]}}
  [[ $name ]] || return 0
  local by_path=$(ask -C "$name" rev-parse --show-toplevel --show-prefix)
  while IFS= read -r line; do
    top=${line#worktree }
    # Git also takes the end of a worktree's path for its name.
    [[ $line == 'worktree '* && -f $top/.git && ($top == "$by_path" || $top == */"$name") ]] || continue
    IFS= read -rd '' entry < <(cd "$top" && find . -mindepth 1 -print0 2>/dev/null | refused_paths) || continue
    printf 'error: Drawbridge did not run `git worktree remove`, and it changed nothing. %s\n' \
      "The worktree holds a hidden or protected file, $top/${entry:3}, so ask the user to run it." >&2
    exit 128
  done < <(ask worktree list --porcelain)
}
