#!/bin/bash
# Shuts a node out, once it has left the cluster.

unexport() {
  lock_exports
  ! rm "/etc/rackwright/nfs/clients/$1" 2>/dev/null || reload_exports
}

# The node's name in the cluster holds its name in the stack.
has_left() {
  local nodes
  nodes=$(kube get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.status.addresses[*].address} {"\n"}{end}') || return
  [[ $(grep -F "$1" <<<"$nodes") != *" $2 "* ]] || { sleep 2 && return 1; }
}

# The whole server goes.
[[ $(handed "$STORAGE.nfs") ]] || exit 0
is_forced "$NODE" || ! find_helper || in_cluster within 1800 has_left "$NODE" "$ADDRESS" ||
  fail 'it is still in the cluster, so it keeps its export' "To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
try_on "$SERVER" unexport "$NODE" || say "$SERVER does not let us in, and goes on exporting to $ADDRESS"
