#!/bin/bash
# Prints facts of a host, one in each line. A distribution's own `probe` comes after this one.
probe() { :; }

expiries() {
  local file
  for file; do
    [[ ! -e $file ]] || echo "expires $(date -d "$(openssl x509 -noout -enddate -in "$file" | cut -d = -f 2)" +%s) $file"
  done
}

probe_host() {
  echo "claim $(cat /etc/rackwright/id 2>/dev/null)"
  expiries /etc/ssl/rackwright/*/cert.pem /etc/ssl/minion/cert.pem
  systemctl list-units --failed --plain --no-legend 'rackwright-*.service' | awk '{ print "failed", $1 }'
  probe
}
