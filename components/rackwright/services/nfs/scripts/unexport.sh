#!/bin/bash
# Removes a node's export, once the node has left the cluster.

unexport() {
  lock_exports
  [[ -d /etc/rackwright/nfs ]] || return 0
  rm -f "/etc/rackwright/nfs/clients/$1"
  reload_exports
}

# has_left NODE ADDRESS: succeeds if the cluster has no such node. A node's name in the cluster contains its
# name in the stack. A cluster always has a node, so an empty list does not count as an answer.
has_left() {
  local nodes
  nodes=$(kube get nodes -o 'jsonpath={range .items[*]}{.metadata.name} {.status.addresses[*].address} {"\n"}{end}') || return
  [[ $nodes && $(grep -F "$1" <<<"$nodes") != *" $2 "* ]] || { sleep 2 && return 1; }
}

# await_leaving: fails unless the cluster says that the node has left, or its removal is forced.
await_leaving() {
  local advice="To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
  ! is_forced "$NODE" || return 0
  if within 60 find_helper; then
    in_cluster within 1800 has_left "$NODE" "$ADDRESS" || fail 'it is still in the cluster, so it keeps its export' "$advice"
  elif ! is_forced "$NODE" unreachable; then
    fail 'the cluster does not say whether it has left, so it keeps its export' "Start the control nodes. $advice"
  fi
}

# A destroy removes the whole server, so no single export needs to be removed.
! is_destroy || exit 0
if [[ $(handed "$STORAGE.nfs") ]]; then
  await_leaving
elif ! find_helper || ! in_cluster has_left "$NODE" "$ADDRESS"; then
  # The storage may have been dropped from the program while the node stays, so do not wait for it to leave.
  say "$NODE keeps its export until the NFS server is stopped"
  exit 0
fi
try_on "$SERVER" unexport "$NODE" || remains "$SERVER could not be told, and goes on exporting to $ADDRESS"
