// Where nothing can be mounted, as on macOS, the real config stays read-only. This script comes first on PATH
// and gets git as near as it can: settings go to a file of additions, which every git call includes, and what
// would stop halfway is refused at the start. It guards nothing, so a client gains nothing by going around it.

/**
 * It finds the additions beside its own folder, by the inode of the git folder. It is written for the bash 3.2
 * of macOS, and with an at sign for the dollar sign before a brace, which TypeScript would take for its own.
 */
export const GIT_WRAPPER = String.raw`#!/bin/bash
git=
while IFS= read -r found; do
  [ "$found" -ef "$0" ] || { git=$found; break; }
done < <(type -ap git)
[ -n "$git" ] || { echo 'git: command not found' >&2; exit 127; }

options=()
while [[ $1 == -* && $# -gt 1 ]]; do
  case $1 in -C | -c | --git-dir | --work-tree | --namespace) options+=("$1"); shift ;; esac
  options+=("$1"); shift
done
run() { "$git" "@{options[@]}" "$@"; }
finish() { exec "$git" "@{options[@]}" "$@"; }
refuse() {
  echo "git: nothing was changed. In the sandbox on macOS, this cannot save its part of git's config. $1" >&2
  exit 128
}

case $1 in init | clone) finish "$@" ;; esac
{ IFS= read -r own && IFS= read -r common; } < <(
  run rev-parse --path-format=absolute --git-dir --git-common-dir 2>/dev/null
) || finish "$@"
read -r inode _ < <(ls -di "$common" 2>/dev/null)
additions=@{0%/bin/git}/$inode
[[ -f $additions && $own != *=* ]] || finish "$@"
options=(-c "includeIf.gitdir:$own.path=$additions" "@{options[@]}")
[ -w "$common/config" ] && finish "$@"

options+=(-c branch.autoSetupMerge=false)
tracking='Leave that option out, then run: git config branch.NAME.remote origin; git config branch.NAME.merge refs/heads/NAME'
for word in "@{@:2}"; do
  [ "$word" = -- ] && break
  [[ "$1 $word" =~ ^(push|pull|fetch)\ --set-upstream$|^push\ -[a-z]*u[a-z]*$ ]] && refuse "$tracking"
  [[ "$1 $word" =~ ^(switch|checkout|branch|worktree)\ (-t|--track(=.*)?)$ ]] && refuse "$tracking"
  [[ "$1 $word" =~ ^branch\ (-[mMcC]|--move|--copy)$ ]] && refuse 'Make the new branch, and delete the old one.'
  [[ "$1 $word" =~ ^config\ (--global|--system|--worktree|--file.*|-f|--blob.*|--add|--append)$ ]] && finish "$@"
done
case "$1 $2" in
  'remote rename' | 'remote remove' | 'remote rm' | 'submodule add' | 'submodule deinit')
    refuse 'Ask the user to run it.'
    ;;
  'remote add')
    [[ $# == 4 && $3 != -* ]] || refuse 'Give only a name and an address.'
    run config "remote.$3.url" > /dev/null && { echo "error: remote $3 already exists." >&2; exit 3; }
    run config --file "$additions" "remote.$3.url" "$4" || exit
    finish config --file "$additions" "remote.$3.fetch" "+refs/heads/*:refs/remotes/$3/*"
    ;;
  'config '*)
    # Reading works as it is. A write fails on the real file and changes nothing, and then goes to the additions.
    { complaint=$(run "$@" 2>&1 >&3); } 3>&1
    code=$?
    if [[ $code -lt 4 || $code == 128 || $code == 129 ]]; then
      [ -z "$complaint" ] || echo "$complaint" >&2
      exit $code
    fi
    words=()
    for word in "$@"; do [ "$word" = --local ] || words+=("$word"); done
    GIT_CONFIG=$additions finish "@{words[@]}"
    ;;
esac
finish "$@"
`.replaceAll('@{', '$'.concat('{'))
