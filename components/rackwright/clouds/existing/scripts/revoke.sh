#!/bin/bash
# Removes the set of firewall rules SHARE from each of NODES. A host that is down is skipped.

drop_rules() {
  [[ -e /etc/rackwright/firewall.d/$1 ]] || return 0
  rm -f "/etc/rackwright/firewall.d/$1" "/etc/rackwright/inventory-$1"
  systemctl reload-or-restart rackwright-firewall
}

for node in "${NODES[@]}"; do
  try_on "$node" true || { remains "$node does not answer, and keeps /etc/rackwright/firewall.d/$SHARE" && continue; }
  on "$node" drop_rules "$SHARE"
done
