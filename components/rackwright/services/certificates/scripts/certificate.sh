#!/bin/bash
# Gets one certificate and delivers it.
folder=/var/lib/rackwright/$UNIT
# Apart, so that going to staging and back, or to another key type, neither mixes nor loses anything.
account=$(sha256sum <<<"$DIRECTORY $EMAIL $KEY_TYPE")
LIVE=$folder/${account:0:12}/live/$NAME
if [[ $DIRECTORY == private ]]; then
  put "$LIVE/cert.pem" "${GIVEN[0]%$'\n'}"
  put "$LIVE/chain.pem" "${GIVEN[1]%$'\n'}"
  put "$LIVE/privkey.pem" "${GIVEN[2]%$'\n'}" 600
  cat "$LIVE"/{cert,chain}.pem >"$LIVE/fullchain.pem"
fi
put "$folder/certificates/$NAME" "$(declare -p DIRECTORY EMAIL KEY_TYPE DOMAINS RELOAD TO_MINION LIVE)"
# The minion may be a new machine.
! $TO_MINION || touch "$folder/undelivered/$NAME"
say "getting the certificate for ${DOMAINS[*]}"
"rackwright-$UNIT" "$NAME"
