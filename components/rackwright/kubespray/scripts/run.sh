#!/bin/bash
# Brings nodes into the cluster, and those that are in it to the declared variables.

sort_nodes() {
  local node
  NEW='' BEHIND='' UNMARKED=''
  survey on "$@"
  for node; do
    if ! is_member "$node"; then NEW+="$node "; elif [[ $(state_of "$node") != "$STATE" ]]; then BEHIND+="$node "
    elif [[ $(<"seen/$node") != *" $MARKS_STATE" ]]; then UNMARKED+="$node "; fi
  done
}

reached() { for node in $1; do on "$node" note "$STATE" "$MARKS_STATE"; done; }

# for_pool PLAYBOOK NODES [OPTION...]: a limited run needs the facts of the control nodes from an earlier one.
for_pool() {
  [[ $2 ]] || return 0
  play playbooks/facts.yml "$joined" "$2" "$joined $2"
  play "$1" "$joined" "$2" "$2" "${@:3}"
  reached "$2"
}

# for_control PLAYBOOK NODES ALL [OPTION...]
for_control() {
  [[ $2 ]] || return 0
  play "$1" "$3" '' "$3" "${@:4}"
  reached "$2"
}

$IS_EDITED || read -ra NODES <<<"$FRESH"
((${#NODES[@]})) || exit 0
sort_nodes "${NODES[@]}"
[[ $NEW$BEHIND$UNMARKED ]] || exit 0
take_turn
survey try_on "${CONTROL[@]}"
joined=$(members)
if [[ -z $joined ]] && { $IS_FOUNDED || ! $IS_CONTROL; }; then
  fail 'no control node of the cluster answers' 'Start them. A second cluster is never founded in its place'
fi
for node in $NEW; do [[ " $LOST " != *" $node "* ]] || remove "$node" "$IS_CONTROL" false; done
tags=(--tags 'node-label,node-taint')
if $IS_CONTROL; then
  for_control upgrade-cluster.yml "$BEHIND" "$joined"
  for_control cluster.yml "$NEW" "$joined$NEW"
  for_control cluster.yml "$UNMARKED" "$joined" "${tags[@]}"
else
  for_pool upgrade-cluster.yml "$BEHIND"
  for_pool scale.yml "$NEW"
  for_pool scale.yml "$UNMARKED" "${tags[@]}"
fi
