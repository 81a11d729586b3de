#!/bin/bash
# Marks a host as one node's, and returns the id that it keeps for as long as it is.

claim() {
  local owner
  owner=$(cat /etc/rackwright/owner 2>/dev/null || echo "$1")
  [[ $owner == "$1" ]] || fail "it is in use as $owner" \
    'Take it out there, and run pulumi up there first. If that stack is gone, delete /etc/rackwright/owner on the host'
  mkdir -p /etc/rackwright
  echo "$1" >/etc/rackwright/owner
  [[ -s /etc/rackwright/id ]] || cat /proc/sys/kernel/random/uuid >/etc/rackwright/id
  cat /etc/rackwright/id
}

id=$(on "$NODE" claim "$OWNER" | tail -n 1)
result "$id"
