#!/bin/bash
# Reaching the swarm through whichever manager works.
declared=$(handed "$CONTROL_PLANE.nodes")
[[ -z $declared ]] || read -ra MANAGERS <<<"$declared"

manages() { [[ $(get /swarm | jq -r .ID) == "$1" ]]; }

# find_helper [NODE]: sets HELPER to a manager that has a quorum. NODE is tried last.
find_helper() {
  for HELPER in "${MANAGERS[@]}"; do
    [[ $HELPER == "${1:-}" ]] || ! try_on "$HELPER" manages "$SWARM" || return 0
  done
  HELPER=${1:-}
  [[ " ${MANAGERS[*]} " == *" $HELPER "* ]] && try_on "$HELPER" manages "$SWARM"
}

need_helper() {
  within 45 find_helper "$@" || fail "none of ${MANAGERS[*]} is a manager of this swarm with a quorum" \
    'Start the managers, and unlock them if the swarm is locked. If most of them are lost, rackwright status says how to restore'
}

# helper_to_remove NAME: the same for a removal, which ends here without a manager if it is forced or part of a destroy.
helper_to_remove() {
  if is_forced "$1" || is_destroy; then find_helper "$1" || exit 0; else
    within 45 find_helper "$1" || fail "none of ${MANAGERS[*]} is a manager of this swarm with a quorum" \
      "Start the managers. To go on without them, set RACKWRIGHT_FORCE_REMOVE=$1"
  fi
}
