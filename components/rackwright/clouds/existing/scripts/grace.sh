#!/bin/bash
# Functions that open ports for as long as a run may need to add some nodes and remove others.

# allow_for_an_hour NAME RULES: stores rules that end after an hour, or at a reboot. It does not apply them.
allow_for_an_hour() {
  local file
  file=/run/rackwright-firewall.d/$1-$(date +%s%N)
  put "$file" "$2"
  systemd-run --unit "rackwright-firewall-${file##*/}" --on-active 1h --timer-property RemainAfterElapse=no \
    sh -c "rm -f $file; systemctl reload rackwright-firewall"
}

# admit CIDR...: lets these addresses reach the ports that are open to any host of the inventory.
admit() {
  local rules
  [[ -e /etc/rackwright/inventory-own ]] || return 0
  rules=$(awk -v ranges="$*" '
    FILENAME == ARGV[1] { host[$1]; next } $1 != "allow" { next }
    { for (i = 4; i <= NF; i++) if ($i in host) { print $1, $2, $3, ranges; next } }' \
    /etc/rackwright/inventory-own /etc/rackwright/firewall.d/* | sort -u)
  allow_for_an_hour arrivals "$rules"
  systemctl reload rackwright-firewall
}
