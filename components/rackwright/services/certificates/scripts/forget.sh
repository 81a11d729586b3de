#!/bin/bash
# Stops renewing one certificate. The delivered files stay, since a service may be using them.

# forget UNIT NAME: removes certbot's files for the certificate. It also removes the certificate from the
# minion's pillar, unless another CertBot has put its own there since.
forget() {
  local folder=/var/lib/rackwright/$1 pillar=/etc/salt/file_tree_pillar/hosts/$2 LIVE
  [[ -e $folder/certificates/$2 ]] || return 0
  # shellcheck source=/dev/null
  . "$folder/certificates/$2"
  [[ ! -e $pillar/cert.pem || $(<"$pillar/cert.pem") != "$(cat "$LIVE/cert.pem")" ]] ||
    rm -f "$pillar"/{cert.pem,chain.pem,privkey.pem,ssl_reload}
  rm -rf "$folder"/{certificates,undelivered}/"$2" "$folder"/*/{live,archive}/"$2" "$folder"/*/renewal/"$2.conf"
}

within 5 try_on "$NODE" forget "$UNIT" "$NAME" ||
  remains "$NODE accepts no login. If it still runs, remove /var/lib/rackwright/$UNIT/certificates/$NAME there"
