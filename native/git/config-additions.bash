# Where nothing can be mounted, as on macOS, the real config stays read-only. Settings then go to a file of
# additions, which every git call includes, and what would stop halfway is refused at the start. The file lies in
# DRAWBRIDGE_GIT_ADDITIONS and is named after the inode of the git folder.

run() { "$real" "${globals[@]}" "$@"; }

refuse_config_change() {
  echo "git: nothing was changed. In the sandbox on macOS, this cannot save its part of git's config. $1" >&2
  exit 128
}

add_global_setting() {
  globals=(-c "$1" "${globals[@]}")
  command=("$real" -c "$1" "${command[@]:1}")
}

# Takes the subcommand and its arguments. It either runs the command and exits, or adds settings to it.
use_config_additions() {
  local own common inode additions word
  { IFS= read -r own && IFS= read -r common; } < <(
    ask rev-parse --path-format=absolute --git-dir --git-common-dir
  ) || return
  read -r inode _ < <(ls -di "$common" 2>/dev/null)
  additions=$DRAWBRIDGE_GIT_ADDITIONS/$inode
  [[ -f $additions && $own != *=* ]] || return
  # A git that another git has started inherits the setting. A second one would double every value.
  [[ $GIT_CONFIG_PARAMETERS == *"gitdir:$own.path"* ]] || add_global_setting "includeIf.gitdir:$own.path=$additions"
  [[ -w $common/config ]] && return

  add_global_setting branch.autoSetupMerge=false
  local tracking='Leave that option out, then run: git config branch.NAME.remote origin; git config branch.NAME.merge refs/heads/NAME'
  for word in "${@:2}"; do
    [[ $word == -- ]] && break
    [[ "$1 $word" =~ ^(push|pull|fetch)\ --set-upstream$|^push\ -[a-z]*u[a-z]*$ ]] && refuse_config_change "$tracking"
    [[ "$1 $word" =~ ^(switch|checkout|branch|worktree)\ (-t|--track(=.*)?)$ ]] && refuse_config_change "$tracking"
    [[ "$1 $word" =~ ^branch\ (-[mMcC]|--move|--copy)$ ]] && refuse_config_change 'Make the new branch, and delete the old one.'
    [[ "$1 $word" =~ ^config\ (--global|--system|--worktree|--file.*|-f|--blob.*|--add|--append)$ ]] && return
  done
  case "$1 $2" in
  'remote rename' | 'remote remove' | 'remote rm' | 'submodule add' | 'submodule deinit')
    refuse_config_change 'Ask the user to run it.'
    ;;
  'remote add') add_remote "${@:3}" ;;
  'config '*) read_or_add_setting "$@" ;;
  esac
}

add_remote() {
  [[ $# == 2 && $1 != -* ]] || refuse_config_change 'Give only a name and an address.'
  run config "remote.$1.url" >/dev/null && { echo "error: remote $1 already exists." >&2 && exit 3; }
  run config --file "$additions" "remote.$1.url" "$2" &&
    run config --file "$additions" "remote.$1.fetch" "+refs/heads/*:refs/remotes/$1/*"
  exit
}

# Reading works as it is. A write fails on the real file and changes nothing, and then goes to the additions.
read_or_add_setting() {
  local complaint code word words=()
  { complaint=$(run "$@" 2>&1 >&3); } 3>&1
  code=$?
  if [[ $code -lt 4 || $code == 128 || $code == 129 ]]; then
    [[ $complaint ]] && echo "$complaint" >&2
    exit $code
  fi
  for word; do [[ $word == --local ]] || words+=("$word"); done
  GIT_CONFIG=$additions run "${words[@]}"
  exit
}
