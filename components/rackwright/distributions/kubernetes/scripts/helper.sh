#!/bin/bash
# Finds a control node that serves the API, and runs functions on it.
# A stored step may hold an outdated CONTROL, so the list that the running program hands over comes first.
declared=$(handed "$CONTROL_PLANE.nodes")
[[ -z $declared ]] || read -ra CONTROL <<<"$declared"

# find_helper [NODE]: sets API_NODE to a control node that serves the API. NODE is tried last.
find_helper() {
  for API_NODE in "${CONTROL[@]}"; do
    [[ $API_NODE == "${1:-}" ]] || ! try_on "$API_NODE" serves_api || return 0
  done
  API_NODE=${1:-}
  [[ " ${CONTROL[*]} " == *" $API_NODE "* ]] && try_on "$API_NODE" serves_api
}

# need_helper [NODE]: retries find_helper for a minute, and then fails.
need_helper() {
  within 60 find_helper "$@" && return
  on "${CONTROL[0]}" true
  fail 'no control node serves the Kubernetes API' 'Start the control nodes. If most of them are lost, rackwright status says how to restore'
}

# in_cluster FUNCTION ARGUMENT...: runs a function on the control node that was found.
in_cluster() { on "$API_NODE" "$@"; }
