#!/bin/bash
# Takes a node out of the cluster. The node itself is not needed.

# refuse_loss NODE LASTING_PATHS
refuse_loss() {
  local phase claim path nodes lasting lost='' fields='{.status.phase}|{.spec.claimRef.namespace}/{.spec.claimRef.name}|'
  fields+='{.spec.local.path}{.spec.hostPath.path}|{.spec.nodeAffinity.required.nodeSelectorTerms[*].matchExpressions[*].values[*]}'
  while IFS='|' read -r phase claim path nodes; do
    [[ $phase == Bound && $path && $nodes == "$1" ]] || continue
    for lasting in $2; do [[ $path/ != "${lasting%/}"/* ]] || continue 2; done
    lost+=" $claim"
  done < <(kube get persistentvolumes -o "jsonpath={range .items[*]}$fields{\"\n\"}{end}")
  [[ -z $lost ]] || fail "its disk goes with it, and holds the data of these claims:$lost" \
    "Move that data, and delete the claims. To lose it, set RACKWRIGHT_FORCE_REMOVE=$1"
}

# keep_quorum NODE DECLARED: dead members that are leaving too go first, since without them the others can spare more.
keep_quorum() {
  local name address others all=0 silent=''
  others=$(other_control_nodes "$1")
  while read -r name address; do
    if API_ADDRESS=$address serves_api; then
      all=$((all + 1))
    elif [[ $2 && " $2 " != *" $name "* ]]; then
      drop_member "$name" "$address"
    else
      all=$((all + 1)) silent+=" $name"
    fi
  done <<<"$others"
  ((2 * $(wc -w <<<"$silent") < all)) || fail "the other control nodes would have no quorum without it, since these do not answer:$silent" \
    'Repair those first; rackwright status says how'
}

# vacate NODE GROUP DECLARED LIMIT IS_CONTROL SECONDS LASTING_PATHS: one that is dropped waits only for others that are.
vacate() {
  is_alive "$1" || return 0
  refuse_loss "$1" "$7"
  ! $5 || keep_quorum "$1" "$3"
  if [[ " $3 " == *" $1 "* ]]; then take_down "$2" "$1" "$3" "$4" "$6"; else take_down "$2" "$1" '' "$4" 7200; fi
  drain "$1" "$6"
}

# remove_node NODE ADDRESS IS_CONTROL
remove_node() {
  if $3; then
    # Its own API server stops with its etcd.
    [[ $(own_address) != "$2" ]] || API_ADDRESS=$(other_control_nodes "$1" | awk 'NR == 1 { print $2 }')
    export API_ADDRESS
    drop_member "$1" "$2"
  fi
  within 60 kube delete node --ignore-not-found "$1"
}

if [[ $(handed "$GROUP.restoring") ]]; then
  is_forced "$NODE" || ! find_helper || fail "$HELPER still serves the cluster that restore would overwrite" \
    "Take restore out. To go back to the snapshot regardless, set RACKWRIGHT_FORCE_REMOVE='${CONTROL[*]}'"
  exit 0
elif is_forced "$NODE"; then
  find_helper "$NODE" || exit 0
else
  within 60 find_helper "$NODE" || fail 'no control node serves the Kubernetes API' \
    "Start the control nodes. To delete the machine regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
fi
present=$(on "$HELPER" node_field "$NODE" '{.metadata.name}:{.metadata.labels.rackwright/machine}')
# A successor has the name by now.
[[ -z $present || $present == "$NODE:$MACHINE" ]] || exit 0
say "removing $NODE"
limit=$(handed "$GROUP.limit")
is_forced "$NODE" || on "$HELPER" vacate "$NODE" "$GROUP" "$(handed "$GROUP.nodes")" "${limit:-1}" "$IS_CONTROL" "$TIMEOUT" "$LASTING"
on "$HELPER" remove_node "$NODE" "$ADDRESS" "$IS_CONTROL"
