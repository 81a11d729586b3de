#!/bin/bash
# Adds the keys that a host should let in, and once a login with ours has worked, removes the revoked ones.

# edit_keys LOGIN ADDED REMOVED: Flatcar keeps keys in a folder too.
edit_keys() {
  local file home
  home=$(getent passwd "$1" | cut -d : -f 6)
  edit_key_file "$@" "$home/.ssh/authorized_keys"
  for file in "$home"/.ssh/authorized_keys.d/*; do [[ ! -f $file ]] || edit_key_file "$@" "$file"; done
}

# edit_key_file LOGIN ADDED REMOVED FILE: takes out each line with a REMOVED key, and then adds each of
# the ADDED lines whose key is missing. So a key that is there and is not removed keeps its options.
edit_key_file() {
  local file=$4 key before kept in_force
  [[ -f $file ]] || { install -d -m 700 -o "$1" "${file%/*}" && install -m 600 -o "$1" /dev/null "$file"; }
  before=$(cat "$file")
  kept=$before
  while read -r key; do [[ -z $key ]] || kept=$(awk -v data="${key##* }" '!index($0, data)' <<<"$kept"); done <<<"$3"
  in_force=$(sed '/^[[:space:]]*#/d' <<<"$kept")
  while read -r key; do [[ -z $key || $in_force == *"${key##* }"* ]] || kept+=$'\n'$key; done <<<"$2"
  [[ $kept != "$before" ]] || return 0
  cp -a "$file" "$file.new"
  printf '%s\n' "$kept" >"$file.new"
  mv "$file.new" "$file"
}

$IS_EDITED || exit 0
# Each call must log in anew.
# shellcheck disable=SC2034  # ssh.sh reads it
SHARING=(-o ControlPath=none)
# The way in may have been the agent so far.
sed -i.stored /IdentitiesOnly/d ssh_config
on "$NODE" edit_keys "$LOGIN" "$WANTED" ''
printf '%s\n' "$SSH_CONFIG" "${COMMON[@]}" >ssh_config
[[ -z $REWRITTEN ]] || on "$NODE" edit_keys "$LOGIN" "$WANTED" "$REWRITTEN"
on "$NODE" edit_keys "$LOGIN" '' "$REVOKED"
