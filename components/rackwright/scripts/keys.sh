#!/bin/bash
# Adds the keys that a host should let in, and once a login with ours has worked, removes the revoked ones.

# edit_keys LOGIN ADDED REMOVED: Flatcar keeps keys in a folder too.
edit_keys() {
  local file main
  main=$(getent passwd "$1" | cut -d : -f 6)/.ssh/authorized_keys
  for file in "$main" "$main".d/*; do [[ $file != "$main" && ! -f $file ]] || edit_key_file "$@" "$file"; done
}

# edit_key_file LOGIN ADDED REMOVED FILE: a key that is there keeps its options.
edit_key_file() {
  local file=$4 key kept
  [[ -f $file ]] || { install -d -m 700 -o "$1" "${file%/*}" && install -m 600 -o "$1" /dev/null "$file"; }
  kept=$(<"$file")
  while read -r key; do [[ -z $key || $kept == *"${key#* }"* ]] || kept+=$'\n'$key; done <<<"$2"
  while read -r key; do [[ -z $key ]] || kept=$(grep -vF "${key#* }" <<<"$kept" || true); done <<<"$3"
  [[ $kept != "$(<"$file")" ]] || return 0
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
on "$NODE" edit_keys "$LOGIN" '' "$REVOKED"
