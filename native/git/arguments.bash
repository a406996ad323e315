# Sorts a git command's arguments as git's own parser does.

# Fills `options` (each as "-x", "--name" or "--name=value"), `operands`, and `pathspecs` for what follows
# "--". The first argument lists the options that take a value.
parse_arguments() {
  local with_value=" $1 " word letters
  shift
  options=() operands=() pathspecs=() has_dashes=
  while (($#)); do
    word=$1
    shift
    case $word in
    --)
      pathspecs=("$@") has_dashes=1
      return
      ;;
    --*=*) options+=("$word") ;;
    --*)
      if [[ $with_value == *" $word "* ]]; then
        options+=("$word=$1")
        shift
      else options+=("$word"); fi
      ;;
    -?*)
      letters=${word#-}
      while [[ $letters ]]; do
        word=-${letters:0:1} letters=${letters:1}
        if [[ $with_value == *" $word "* ]]; then
          [[ $letters ]] || { letters=$1 && shift; }
          options+=("$word=$letters")
          break
        fi
        options+=("$word")
        # The rest is the name of a key.
        [[ $word == -S && $subcommand != restore && $subcommand != stash ]] && break
      done
      ;;
    *) operands+=("$word") ;;
    esac
  done
}

# Whether one of these options was given. Its value is left in `value`. Git takes any start of a long name.
has() {
  local wanted option name found=1
  for option in "${options[@]}"; do
    name=${option%%=*}
    for wanted; do
      if [[ $wanted == "$name" || ($name == --??* && $wanted == "$name"*) ]]; then
        value=${option#"$name"} && value=${value#=} found=0
      fi
    done
  done
  return $found
}

# Whether a feature is on, by its option, the negation of that, or else a key of the config.
is_on() {
  has "--no-$1" && return 1
  has "--$1" || [[ $(ask config --bool "$2") == true ]]
}

# Prints the commit that a word names. "-" is the previous branch, and "A...B" the base of the two.
commit_of() {
  case $1 in
  -) set -- '@{-1}' ;;
  :/*) set -- "$(ask rev-parse -q --verify "$1")" ;;
  *...*)
    local one=${1%%...*} other=${1#*...}
    ask merge-base "${one:-HEAD}" "${other:-HEAD}"
    return
    ;;
  esac
  ask rev-parse -q --verify "$1^{commit}"
}

empty_tree() { ask hash-object -t tree /dev/null; }

# The commit, or the empty tree where there is none, as on a branch without commits.
commit_or_nothing() { commit_of "$1" || empty_tree; }
