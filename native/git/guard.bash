# Runs one git command in a sandbox, or refuses it if it would stop halfway at a file that it cannot change.
# main.c starts this with the real git, the number of git's own options, a mode, and the arguments. The mode is
# "hidden" if the sandbox hides files, "config" if the command ignores the work tree, and otherwise "plain".
# These scripts keep to bash 3.2, which is what macOS has.
guard=${0%/*} real=$1 mode=$3
globals=("${@:4:$2}")
shift $(($2 + 3))
subcommand=$1
command=("$real" "${globals[@]}" "$@")
shift

# Runs the real git in the command's repository, for its output or its exit code alone.
ask() { "$real" "${globals[@]}" --no-pager "$@" 2>/dev/null; }

leave_private_index() {
  if [[ $DRAWBRIDGE_INDEX_FOLDER && $GIT_INDEX_FILE == "$DRAWBRIDGE_INDEX_FOLDER"/* ]]; then
    unset GIT_INDEX_FILE
  fi
  unset DRAWBRIDGE_INDEX_FOLDER DRAWBRIDGE_INDEX_OF
}

# Git finds the commands that it starts, such as the merge of a pull or the meaning of an alias, in
# GIT_EXEC_PATH and then on PATH. This sends them, and the calls that hooks make, through the guard too.
guard_inner_commands() {
  [[ $GIT_EXEC_PATH ]] && return
  local programs
  programs=$("$real" --exec-path) || return
  [[ $PATH == "$programs":* ]] || PATH=$programs:$PATH
  export PATH GIT_EXEC_PATH=$guard
}

if [[ $DRAWBRIDGE_GIT_ADDITIONS && $subcommand != clone && $subcommand != init ]]; then
  source "$guard/config-additions.bash"
  use_config_additions "$subcommand" "$@"
fi
[[ $mode == config ]] && exec "${command[@]}"

case $subcommand in clone | init | worktree)
  leave_private_index
  if [[ $subcommand == worktree && $1 == remove ]]; then
    source "$guard/arguments.bash"
    source "$guard/refusal.bash"
    refuse_to_remove_worktree "${@:2}"
  fi
  exec "${command[@]}"
  ;;
esac

{ IFS= read -r top && IFS= read -r git_folder && IFS= read -r index; } < <(
  ask rev-parse --show-toplevel --absolute-git-dir --git-path index
)
if [[ $git_folder != "$DRAWBRIDGE_INDEX_OF" ]]; then
  leave_private_index
  [[ $GIT_INDEX_FILE ]] || index=$git_folder/index
fi
# Without a work tree there is nothing to guard.
[[ $top && $git_folder ]] || exec "${command[@]}"

# The sandbox's list of ignored files overrides a repository's own, whose files `git clean` would then delete.
if [[ $subcommand == clean ]] && ignored=$(ask config --local --includes core.excludesFile); then
  command=("$real" -c "core.excludesFile=$ignored" "${command[@]:1}")
fi

if [[ $mode == hidden && ! $DRAWBRIDGE_INDEX_FOLDER ]]; then
  source "$guard/private-index.bash"
  open_private_index
fi

case $subcommand in checkout | cherry-pick | merge | read-tree | rebase | reset | restore | revert | stash | switch)
  if [[ -w $git_folder ]]; then
    source "$guard/arguments.bash"
    source "$guard/changed-paths.bash"
    source "$guard/refusal.bash"
    refuse_if_any < <("paths_of_${subcommand//-/_}" "$@" </dev/null | refused_paths)
  fi
  ;;
esac

# These are shell scripts that look for their own parts in GIT_EXEC_PATH, or lists of what is there.
case $subcommand in subtree | gui | citool | help | -*) ;; *) guard_inner_commands ;; esac
[[ $private_index ]] || exec "${command[@]}"
run_with_private_index
