#!/bin/bash
# Downloads CoreOS's files for a network boot to the bastion. ARTIFACTS holds three items for each file: its
# name, URL and SHA-256.
cd /srv/rackwright-boot/coreos || exit
set -- "${ARTIFACTS[@]}"
while (($#)); do
  if [[ ! -e $1 || $(sha256sum <"$1") != "$3 "* ]]; then
    say "fetching $2"
    proxied curl -fsSL --retry 3 -o "$1.new" "$2" || fail "cannot fetch $2" 'Check the site settings, or set coreos_mirror'
    [[ $(sha256sum <"$1.new") == "$3 "* ]] || fail "$2 is not the file that the installer names" 'Check coreos_mirror'
    mv "$1.new" "$1"
  fi
  shift 3
done
