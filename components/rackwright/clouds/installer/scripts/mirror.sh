#!/bin/bash
# Downloads the Debian installer's kernel and initrd to the bastion, unless it has the mirror's current ones,
# and verifies their checksums.
served=/srv/rackwright-netboot/files

get() {
  proxied curl -fsSL --retry 3 -o "${1##*/}" "$IMAGES/$1" ||
    fail "cannot fetch $IMAGES/$1" 'Check netboot.mirror and netboot.release, and the site settings'
}
is_current() { [[ -e $1 ]] && grep -qxF "$(sha256sum <"$1" | cut -d ' ' -f 1)  ./$PLACE/${1##*/}" SHA256SUMS; }

get SHA256SUMS
if ! is_current $served/linux || ! is_current $served/initrd.gz; then
  for file in linux initrd.gz; do
    get "$PLACE/$file"
    is_current $file || fail "the mirror's $file does not match its SHA256SUMS" 'Try again later, or use another mirror'
  done
  install -m 644 linux initrd.gz $served
fi
