#!/bin/bash
# Marks a host as belonging to one node, and returns a random id that the host keeps until it is released. The
# checks run first, so a host that fails one is not changed, and is never released.

# claim OWNER VARIABLES CHECK...: runs on the host. VARIABLES is code that declares the checks' variables.
claim() {
  local owner check
  if [[ -e /etc/rackwright/owner ]]; then
    owner=$(cat /etc/rackwright/owner)
    [[ $owner == "$1" ]] || fail "it is in use as $owner" \
      'Take it out there, and run pulumi up there first. If that stack is gone, delete /etc/rackwright/owner on the host'
  else
    for check in "${@:3}"; do with_library "$2"$'\n'"$check" true; done
  fi
  mkdir -p /etc/rackwright
  echo "$1" >/etc/rackwright/owner
  [[ -s /etc/rackwright/id ]] || cat /proc/sys/kernel/random/uuid >/etc/rackwright/id
  cat /etc/rackwright/id
}

variables=''
((${#CHECK_VARIABLES[@]} == 0)) || variables=$(declare -p "${CHECK_VARIABLES[@]}")
id=$(on "$CLAIMED_NODE" claim "$CLAIM_OWNER" "$variables" ${CHECKS[@]+"${CHECKS[@]}"} | tail -n 1)
result "$id"
