#!/bin/bash
# Stores one certificate's settings, and runs the renewal program to get and deliver it. With a private CA,
# GIVEN holds the certificate, the chain and the key.
folder=/var/lib/rackwright/$UNIT
# Each combination of directory, email and key type has its own certbot folder, so that switching to staging
# and back, or to another key type, neither mixes nor loses anything.
account=$(sha256sum <<<"$DIRECTORY $EMAIL $KEY_TYPE")
LIVE=$folder/${account:0:12}/live/$NAME
if [[ $DIRECTORY == private ]]; then
  put "$LIVE/cert.pem" "${GIVEN[0]%$'\n'}"
  put "$LIVE/chain.pem" "${GIVEN[1]%$'\n'}"
  put "$LIVE/privkey.pem" "${GIVEN[2]%$'\n'}" 600
  cat "$LIVE"/{cert,chain}.pem >"$LIVE/fullchain.pem"
fi
put "$folder/certificates/$NAME" "$(declare -p DIRECTORY EMAIL KEY_TYPE DOMAINS RELOAD TO_MINION LIVE)"
# Always deliver to a minion again, because it may be a new machine.
! $TO_MINION || touch "$folder/undelivered/$NAME"
say "getting the certificate for ${DOMAINS[*]}"
"rackwright-$UNIT" "$NAME"
