# Works out which files of the work tree a git command would write or remove, without changing any. Each
# `paths_of_` function takes that command's arguments, and prints paths from the root with a NUL after each.
# In doubt it prints too many. It prints none for arguments that git will reject.

NAMES=(-z --name-only --no-renames --ignore-submodules=dirty)

between() { ask diff-tree -r "${NAMES[@]}" "$1" "$2" --; }
staged_against() { ask diff-index --cached "${NAMES[@]}" "$1" --; }

# Git rewrites a file whose times differ from the index, even if its content is right.
refresh() { ask update-index -q --unmerged --refresh >/dev/null; }

# What it takes to make the work tree match a commit. Options and pathspecs may follow.
work_tree_against() {
  refresh
  ask diff-index "${NAMES[@]}" "$@"
}

# Copies the refused paths from standard input that are also in the output of the given command.
also_in() {
  local path other paths=()
  while IFS= read -rd '' path; do paths+=("$path"); done < <(refused_paths)
  ((${#paths[@]})) || return 0
  while IFS= read -rd '' other; do
    for path in "${paths[@]}"; do [[ $path == "$other" ]] && printf '%s\0' "${path:1}"; done
  done < <("$@" | refused_paths)
}

# A switch that keeps local changes leaves a file alone if the index has the target's version already.
switching_to() { between "$(commit_or_nothing HEAD)" "$1" | also_in staged_against "$1"; }

# Merging the change from one commit to another into HEAD. It follows a file that HEAD has renamed.
replaying() {
  local old new
  between "$1" "$2" | also_in between HEAD "$2"
  [[ $(ask diff-tree -r "${NAMES[@]}" --diff-filter=A "$1" HEAD -- | refused_paths | tr '\0' .) ]] || return 0
  while IFS= read -rd '' _ && IFS= read -rd '' old && IFS= read -rd '' new; do
    [[ $(ask rev-parse -q --verify "$1:$old") == "$(ask rev-parse -q --verify "$2:$old")" ]] || printf '%s\0' "$new"
  done < <(ask diff-tree -r -z -M --name-status --diff-filter=R "$1" HEAD --)
}

# What the commits on standard input change.
changed_by_commits() { ask diff-tree --stdin -r --root --no-commit-id "${NAMES[@]}" "$@"; }

# What the steps that are left in a rebase's or a cherry-pick's list change.
changed_by_steps() {
  local step commit
  [[ -f $1 ]] || return 0
  tail -n "+$2" "$1" | while read -r step commit other _; do
    [[ $commit == -[cC] ]] && commit=$other
    case $step in p | pick | revert | r | reword | e | edit | s | squash | f | fixup | m | merge) commit_of "$commit" ;; esac
  done | changed_by_commits -m
}

restoring_autostash() {
  local stash
  [[ -f $1 ]] && read -r stash <"$1" && between "$stash^" "$stash"
}

# A name that only a remote has becomes a new branch.
branch_targets() {
  commit_of "$1" || { ! has --no-guess && ask for-each-ref --format='%(objectname)' "refs/remotes/*/$1"; }
}

moving_head_to() {
  local target
  for target; do
    if has -f --force --discard-changes; then
      work_tree_against "$target" --
    else
      switching_to "$target"
      # To merge local changes, git first resets all of them.
      has -m --merge --conflict && work_tree_against HEAD --
    fi
    in_submodules "$target"
  done
}

# With --recurse-submodules, the files of each submodule that moves. Their paths are from this root too.
in_submodules() {
  local mode commit name path
  [[ -f $top/.gitmodules ]] && is_on recurse-submodules submodule.recurse || return 0
  while read -rd '' _ mode _ commit _ && IFS= read -rd '' name; do
    [[ $mode == 160000 && -e $top/$name/.git ]] || continue
    while IFS= read -rd '' path; do printf '%s\0' "$name/$path"; done < <(
      unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
      globals=(-C "$top/$name")
      between HEAD "$commit"
    )
  done < <(ask diff-tree -r -z --no-renames HEAD "$1" --)
}

paths_of_switch() {
  parse_arguments '-c -C --create --force-create --orphan --conflict' "$@"
  if has --orphan; then moving_head_to "$(empty_tree)"; else
    moving_head_to $(branch_targets "${operands[0]:-${pathspecs[0]:-HEAD}}")
  fi
}

# Copies files from a tree, or from the index if the first argument is empty.
copying_from() {
  local tree=$1
  shift
  if [[ $tree ]]; then work_tree_against "$@" "$tree" -- "${pathspecs[@]}"; else
    refresh
    ask diff-files "${NAMES[@]}" -- "${pathspecs[@]}"
  fi
}

paths_of_checkout() {
  parse_arguments '-b -B --orphan --conflict --pathspec-from-file' "$@"
  has -p --patch && return
  local tree first=${operands[0]}
  if ((${#operands[@]} <= 1 && ${#pathspecs[@]} == 0)) && ! has --pathspec-from-file; then
    set -- $(branch_targets "${first:-HEAD}")
    (($#)) && moving_head_to "$@" && return
    (($#)) || [[ ! $first ]] && return
  fi
  if [[ $first ]] && tree=$(commit_of "$first" || ask rev-parse -q --verify "$first^{tree}"); then
    operands=("${operands[@]:1}")
  fi
  pathspecs=("${operands[@]}" "${pathspecs[@]}")
  # A file that the tree lacks stays, unless --no-overlay is given.
  if has --no-overlay; then copying_from "$tree"; else copying_from "$tree" --diff-filter=a; fi
}

paths_of_restore() {
  parse_arguments '-s --source --conflict --pathspec-from-file' "$@"
  local tree
  has -p --patch && return
  if has -S --staged; then has -W --worktree && tree=HEAD || return; fi
  has -s --source && tree=$(commit_of "$value" || echo "$value")
  pathspecs=("${operands[@]}" "${pathspecs[@]}")
  ((${#pathspecs[@]})) || has --pathspec-from-file && copying_from "$tree"
}

paths_of_reset() {
  parse_arguments --pathspec-from-file "$@"
  local target
  has --hard --merge --keep || return
  if [[ ${operands[0]} ]]; then target=$(commit_of "${operands[0]}") || return; else target=$(commit_or_nothing HEAD); fi
  if has --hard; then work_tree_against "$target" --; elif has --merge; then staged_against "$target"; else
    switching_to "$target"
  fi
  in_submodules "$target"
}

# A merge that gives up resets the work tree with this, and only then puts the local changes back.
paths_of_read_tree() {
  parse_arguments '--prefix --index-output' "$@"
  has -u && ! has -n --dry-run --prefix && ((${#operands[@]})) || return
  local target=${operands[${#operands[@]} - 1]}
  if has --reset; then work_tree_against "$target" --; else staged_against "$target"; fi
}

paths_of_merge() {
  parse_arguments '-m -F -s -X --message --file --strategy --strategy-option --into-name --cleanup' "$@"
  has --quit && return
  if has --abort --continue; then
    has --abort && staged_against HEAD
    restoring_autostash "$git_folder/MERGE_AUTOSTASH"
    return
  fi
  local name other base
  operands+=("${pathspecs[@]}")
  ((${#operands[@]})) || operands=('@{upstream}')
  for name in "${operands[@]}"; do
    other=$(commit_of "$name") || return
    ask merge-base --is-ancestor "$other" HEAD && continue
    if ! commit_of HEAD >/dev/null; then switching_to "$other" && continue; fi
    # "--ff" would pass for a start of "--ff-only".
    [[ " ${options[*]} " == *' --ff-only '* ]] && ! ask merge-base --is-ancestor HEAD "$other" && return
    is_on autostash merge.autoStash && work_tree_against HEAD --
    has -s --strategy && [[ $value == ours ]] && continue
    for base in $(ask merge-base --all HEAD "$other" || { has --allow-unrelated-histories && empty_tree; }); do
      replaying "$base" "$other"
    done
  done
}

paths_of_rebase_in_progress() {
  local state=$git_folder/rebase-merge original
  [[ -d $state ]] || state=$git_folder/rebase-apply
  [[ -f $state/orig-head ]] && read -r original <"$state/orig-head" || return
  restoring_autostash "$state/autostash"
  has --abort && work_tree_against "$original" -- && return
  has --skip && work_tree_against HEAD --
  if [[ $state == *-merge ]]; then changed_by_steps "$state/git-rebase-todo" 1; else
    ask rev-list "REBASE_HEAD..$original" | changed_by_commits
  fi
}

paths_of_rebase() {
  parse_arguments '--onto -s -X -x -C --exec --strategy --strategy-option --whitespace --empty' "$@"
  has --quit --edit-todo --show-current-patch && return
  if has --continue --skip --abort; then
    paths_of_rebase_in_progress
    return
  fi
  local upstream branch onto commits
  operands+=("${pathspecs[@]}")
  if has --root; then branch=$(commit_of "${operands[0]:-HEAD}") || return; else
    upstream=$(commit_of "${operands[0]:-"@{upstream}"}") && branch=$(commit_of "${operands[1]:-HEAD}") || return
  fi
  if has --onto; then onto=$(commit_of "$value") || return
  elif has --keep-base; then onto=$(ask merge-base "$upstream" "$branch")
  else onto=${upstream:-$(empty_tree)}; fi

  is_on autostash rebase.autoStash && work_tree_against HEAD --
  if [[ $upstream && $(ask merge-base "$upstream" "$branch") == "$onto" && ! $(ask rev-list --merges -1 "$onto..$branch") ]] &&
    ! has -i --interactive -f --force-rebase --no-ff -x --exec --autosquash -r --rebase-merges --signoff \
      --whitespace --ignore-date --reset-author-date --committer-date-is-author-date; then
    # The branch is up to date, so git only switches to it.
    switching_to "$branch"
    return
  fi
  between HEAD "$onto"
  if [[ ! $upstream ]]; then commits=("$branch")
  elif has --reapply-cherry-picks --keep-base; then commits=("$upstream..$branch")
  else commits=(--cherry-pick --right-only "$upstream...$branch"); fi
  if has -r --rebase-merges; then ask rev-list "${commits[@]}" -- | changed_by_commits -m; else
    ask rev-list --no-merges "${commits[@]}" -- | changed_by_commits
  fi
}

paths_of_cherry_pick() {
  parse_arguments '-m -X --mainline --strategy --strategy-option --cleanup' "$@"
  local start=HEAD parent=1 commit commits
  has --quit && return
  if has --abort; then
    [[ -f $git_folder/sequencer/head ]] && read -r start <"$git_folder/sequencer/head"
    staged_against "$start"
  elif has --continue --skip; then
    has --skip && staged_against HEAD
    # The first step is the one that stopped.
    changed_by_steps "$git_folder/sequencer/todo" 2
  else
    has -m --mainline && parent=$value
    [[ ${operands[0]} == - ]] && operands[0]='@{-1}'
    commits=($(ask rev-list --no-walk "${operands[@]}" "${pathspecs[@]}" --))
    for commit in "${commits[@]}"; do
      set -- "$(commit_or_nothing "$commit^$parent")" "$commit"
      [[ $subcommand == revert ]] && set -- "$2" "$1"
      # A later commit meets what the earlier ones have left, and not HEAD.
      ((${#commits[@]} > 1)) && between "$@"
      replaying "$@"
    done
  fi
}

paths_of_revert() { paths_of_cherry_pick "$@"; }

paths_of_stash() {
  local action=push stash
  [[ $1 == [a-z]* ]] && action=$1 && shift
  parse_arguments '-m --message --pathspec-from-file' "$@"
  case $action in
  push | save)
    has -p --patch && return
    [[ $action == push ]] && pathspecs=("${operands[@]}" "${pathspecs[@]}") || pathspecs=()
    if has -S --staged; then copying_from HEAD --cached; else copying_from HEAD; fi
    ((${#pathspecs[@]})) || pathspecs=(:/)
    if has -a --all; then ask ls-files -z --full-name --others -- "${pathspecs[@]}"
    elif has -u --include-untracked; then ask ls-files -z --full-name --others --exclude-standard -- "${pathspecs[@]}"; fi
    ;;
  pop | apply | branch)
    [[ $action == branch ]] && operands=("${operands[@]:1}")
    stash=${operands[0]:-0}
    [[ $stash == *[!0-9]* ]] || stash="refs/stash@{$stash}"
    stash=$(commit_of "$stash") || return
    if [[ $action == branch ]]; then
      switching_to "$stash^"
      between "$stash^" "$stash"
    else replaying "$stash^" "$stash"; fi
    commit_of "$stash^3" | changed_by_commits
    ;;
  esac
}
