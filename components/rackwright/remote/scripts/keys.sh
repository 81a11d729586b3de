#!/bin/bash
# Updates a host's authorized_keys. It adds the WANTED keys, and removes the REVOKED ones only after a login
# with the current key has worked. The lines of the REWRITTEN keys are replaced, to update their options.

# edit_keys LOGIN ADDED REMOVED: Edit each of a user's key files. Flatcar also has them in authorized_keys.d.
edit_keys() {
  local file home
  home=$(getent passwd "$1" | cut -d : -f 6)
  edit_key_file "$@" "$home/.ssh/authorized_keys"
  for file in "$home"/.ssh/authorized_keys.d/*; do [[ ! -f $file ]] || edit_key_file "$@" "$file"; done
}

# edit_key_file LOGIN ADDED REMOVED FILE: Remove the lines with a REMOVED key, and add the missing ADDED keys.
# A key that is already there, and is not removed, keeps its options.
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
# Do not share connections: each call must log in again, to prove that the key works.
# shellcheck disable=SC2034  # ssh.sh reads it
SHARING=(-o ControlPath=none)
# The host may not accept the current key yet, so the first login may also use the agent or an earlier key.
sed -i.stored /IdentitiesOnly/d ssh_config
on "$NODE" edit_keys "$LOGIN" "$WANTED" ''
# From here on, only the current key is offered.
printf '%s\n' "$SSH_CONFIG" "${COMMON[@]}" >ssh_config
[[ -z $REWRITTEN ]] || on "$NODE" edit_keys "$LOGIN" "$WANTED" "$REWRITTEN"
on "$NODE" edit_keys "$LOGIN" '' "$REVOKED"
