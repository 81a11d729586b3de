#!/bin/bash
# The backup functions of a CertBot. They save certbot's config folders, with their accounts and certificates.

accounts() { find "$SOURCE" -mindepth 2 -maxdepth 2 -name live -printf '%h\n'; }

collect() {
  accounts | flock "$SOURCE/lock" xargs -r cp -a -t "$1"
  echo certbot
}

is_empty() {
  local found
  [[ -e $SOURCE ]] || return 0
  found=$(accounts) || fail "cannot read $SOURCE, so no backup is put over it" 'Check its disk'
  [[ -z $found ]]
}

put_back() { find "$1" -mindepth 1 -maxdepth 1 -exec cp -a -t "$SOURCE" {} +; }
