#!/bin/bash
# Refuses a running master if Rackwright's firewall would cut off any of its minions. It changes nothing.
[[ ! -e /etc/rackwright/release.d/30-salt-master ]] || exit 0

connections=$(ss -Htn4 state established 'sport = :4505') ||
  fail 'ss cannot list its connections, so it may be the master of other minions' 'Install iproute2 on it'
minions=$(awk '{ sub(/:[0-9]+$/, "", $NF); print $NF }' <<<"$connections" | sort -u)
strangers=
for minion in $minions; do lies_in "$minion" 127.0.0.0/8 "${ADMITTED[@]}" || strangers+=" $minion"; done
[[ -z $strangers ]] || fail "it is the master of minions that the firewall would shut out:$strangers" \
  'Check its address in the inventory. To keep serving them, add them to minions_from'
