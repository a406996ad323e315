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
