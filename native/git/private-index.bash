# Makes tracked files that are hidden look unchanged. Git runs on a copy of the index in which they are marked
# skip-worktree. The marks never reach the real index, where they would keep the user's own git from seeing
# the user's edits.

LOCK_TRIES=100

on_index() { GIT_INDEX_FILE=$1 ask -C "$top" -c core.splitIndex=false -c core.hooksPath=/dev/null "${@:2}"; }

# The hidden entries of an index that have this tag: H for an ordinary entry, and S for skip-worktree.
hidden_entries() { on_index "$1" ls-files -z -t | "$guard/git" --drawbridge-hidden "$top" "$2"; }

fail() {
  printf 'fatal: %s\n' "$1" >&2
  exit 128
}

# Copies the index to the given path and marks it. The copy is left empty if no hidden file is tracked.
make_marked_copy() {
  hidden_entries "$index" H >"$1.marked" || return
  if [[ -s $1.marked ]]; then
    # Git compares the index's own time with those of the files, so the copy keeps it.
    cp -p "$index" "$1.original" && cp -p "$1.original" "$1" &&
      on_index "$1" update-index --skip-worktree -z --stdin <"$1.marked"
  else : >"$1"; fi
}

# Sets `private_index` if the command needs one that has to be written back. A command that only reads is
# run here and now, on a copy that is kept until the index changes.
open_private_index() {
  [[ $GIT_INDEX_FILE ]] && { [[ $GIT_INDEX_FILE == /* ]] && index=$GIT_INDEX_FILE || index=$top/$GIT_INDEX_FILE; }
  local stamp kept=${TMPDIR:-/tmp}/.drawbridge-index folder
  stamp=$("$guard/git" --drawbridge-stamp "$index") || return 0
  local no_copy="Drawbridge could not copy git's index to $kept, which it needs because a tracked file may be hidden."
  local copy=$kept/$stamp
  if [[ ! -e $copy ]]; then
    mkdir -p "$kept" && folder=$(mktemp -d "$kept/new.XXXXXX") || fail "$no_copy"
    make_marked_copy "$folder/index" && mv -f "$folder/index" "$copy"
    rm -rf "$folder"
    [[ -e $copy ]] || fail "$no_copy"
    find "$kept" -maxdepth 1 -type f -mmin +2 ! -name "$stamp" -delete 2>/dev/null
  fi
  [[ -s $copy ]] || return 0

  # In a sparse checkout, git would take the mark off a file that is there.
  command=("$real" -c sparse.expectFilesOutsideOfPatterns=true "${command[@]:1}")
  globals+=(-c sparse.expectFilesOutsideOfPatterns=true)
  case $subcommand in blame | check-attr | check-ignore | describe | diff | diff-files | diff-index | grep | ls-files | status)
    # Git asks another git whether a submodule has changes.
    [[ -f $top/.gitmodules ]] && guard_inner_commands
    GIT_INDEX_FILE=$copy DRAWBRIDGE_INDEX_FOLDER=$kept DRAWBRIDGE_INDEX_OF=$git_folder exec "${command[@]}"
    ;;
  esac

  # Git would otherwise do its work, and the result could not be stored.
  [[ -w ${index%/*} ]] || fail "Unable to create '$index.lock': Read-only file system"
  wait_for test ! -e "$index.lock" || fail "Unable to create '$index.lock': File exists. Another git process seems to be running."
  folder=$(mktemp -d "$kept/run.XXXXXX") || fail "$no_copy"
  trap 'rm -rf "$DRAWBRIDGE_INDEX_FOLDER"' EXIT
  export DRAWBRIDGE_INDEX_FOLDER=$folder DRAWBRIDGE_INDEX_OF=$git_folder
  make_marked_copy "$folder/index" || fail "$no_copy"
  [[ -s $folder/index ]] || return 0
  private_index=$folder/index
  # Git replaces an index by renaming, so this link tells whether it has written one.
  ln "$private_index" "$private_index.unwritten"
  export GIT_INDEX_FILE=$private_index
}

wait_for() {
  local try
  for ((try = 0; try < LOCK_TRIES; try++)); do
    "$@" && return
    sleep 0.05
  done
  return 1
}

take_lock() { (set -C && : >"$index.lock") 2>/dev/null; }

# Takes off the marks that `make_marked_copy` set, and leaves the user's own.
unmark() {
  local path own=$'\n'
  while IFS= read -rd '' path; do own+=$path$'\n'; done < <(hidden_entries "$private_index.original" S)
  while IFS= read -rd '' path; do
    [[ $own == *$'\n'"$path"$'\n'* ]] || printf '%s\0' "$path"
  done < <(hidden_entries "$private_index" S) | on_index "$private_index" update-index --no-skip-worktree -z --stdin
}

entries_of() { on_index "$1" -c core.quotePath=true ls-files --stage | LC_ALL=C sort; }

# Someone else has written the index meanwhile. Keeps their entries, apart from those that this command changed.
merge_with_real_index() {
  local before=$private_index.before after=$private_index.after merged=$private_index.merged
  entries_of "$private_index.original" >"$before" && entries_of "$private_index" >"$after" &&
    cp -p "$index" "$merged" || return
  {
    LC_ALL=C comm -23 "$before" "$after" | sed 's/^[0-7]* /0 /'
    LC_ALL=C comm -13 "$before" "$after"
  } | on_index "$merged" update-index --index-info && mv -f "$merged" "$private_index"
}

write_back() {
  unmark && wait_for take_lock || return
  { cmp -s "$index" "$private_index.original" || merge_with_real_index; } &&
    cp -p "$private_index" "$index.lock" && mv -f "$index.lock" "$index" && return
  rm -f "$index.lock"
  return 1
}

run_with_private_index() {
  # A signal such as Ctrl+C ends git. This script goes on, so that the index matches what git has done.
  trap : INT TERM HUP QUIT PIPE
  "${command[@]}"
  local status=$?
  trap '' INT TERM HUP QUIT PIPE
  if [[ ! $private_index -ef $private_index.unwritten ]] && ! write_back; then
    trap - EXIT
    fail "git $subcommand has run, but Drawbridge could not write $index. The new index is kept at $private_index."
  fi
  exit $status
}
