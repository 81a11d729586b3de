#!/bin/bash
# Downloads the Debian installer's kernel and initrd to the bastion, and verifies their checksums.

get() {
  proxied curl -fsSL --retry 3 -o "${1##*/}" "$IMAGES/$1" ||
    fail "cannot fetch $IMAGES/$1" 'Check netboot.mirror and netboot.release, and the site settings'
}
get SHA256SUMS
for file in linux initrd.gz; do
  get "$PLACE/$file"
  grep -qxF "$(sha256sum <$file | cut -d ' ' -f 1)  ./$PLACE/$file" SHA256SUMS ||
    fail "the mirror's $file does not match its SHA256SUMS" 'Try again later, or use another mirror'
done
install -m 644 linux initrd.gz /srv/rackwright-netboot/files
