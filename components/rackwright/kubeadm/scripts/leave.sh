#!/bin/bash
# Takes a node out of the cluster. The node itself is not needed.

drain() {
  local blocking
  kube drain "$1" --ignore-daemonsets --delete-emptydir-data --force --skip-wait-for-delete-timeout 30 \
    --timeout "$2s" >&2 && return
  blocking=$(kube get pods --all-namespaces --field-selector "spec.nodeName=$1" --no-headers \
    -o custom-columns=SPACE:.metadata.namespace,NAME:.metadata.name,OWNER:.metadata.ownerReferences[0].kind |
    awk '$3 != "DaemonSet" && $3 != "Node" { printf " %s/%s", $1, $2 }')
  kube uncordon "$1"
  fail "these pods have not left after $2 seconds:$blocking" \
    "Make room for them, or loosen their disruption budget. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$1"
}

# remove_node NODE MACHINE ADDRESS IS_CONTROL SECONDS FORCED: on the helper.
remove_node() {
  local present
  present=$(node_field "$1" '{.metadata.name}:{.metadata.labels.rackwright/machine}')
  # A successor has the name by now.
  [[ -z $present || $present == "$1:$2" ]] || return 0
  if [[ $present ]] && ! $6 && is_ready "$1"; then drain "$1" "$5"; fi
  if $4; then
    # Its own API server stops with its etcd.
    [[ $(own_address) != "$3" ]] || API_ADDRESS=$(other_control_nodes "$1" | awk 'NR == 1 { print $2 }')
    export API_ADDRESS
    drop_member "$1" "$3"
  fi
  within 60 kube delete node --ignore-not-found "$1"
}

forced=false
if is_forced "$NODE"; then
  forced=true
  find_helper "$NODE" || exit 0
else
  within 60 find_helper "$NODE" || fail 'no control node serves the Kubernetes API' \
    "Start the control nodes. To delete the machine regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
fi
say "removing $NODE"
on "$HELPER" remove_node "$NODE" "$MACHINE" "$ADDRESS" "$IS_CONTROL" "$TIMEOUT" $forced
