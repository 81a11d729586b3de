#!/bin/bash
# Installs the program that renews certificates, and its timer.
FOLDER=/var/lib/rackwright/$UNIT
install -d -m 700 "$FOLDER"/{,certificates,undelivered}
if $ACME; then
  ensure_packages certbot
  install_dns_client "$FOLDER"
fi
put "/usr/local/sbin/rackwright-$UNIT" "#!/bin/bash
$(declare -p FOLDER)
$(declare -f proxied)
$PROGRAM" 700
add_timer "$UNIT" 'Certificate renewal' "/usr/local/sbin/rackwright-$UNIT" \
  $'OnCalendar=00,12:00\nRandomizedDelaySec=6h'
