#!/bin/bash
# Takes Kubernetes off hosts that outlive the cluster, unless they have left it already.
take_turn
survey try_on "${NODES[@]}"
used=''
for node in "${NODES[@]}"; do ! is_member "$node" || used+="$node "; done
[[ $used ]] || exit 0
if $IS_CONTROL; then control=$used workers=''; else
  survey try_on "${CONTROL[@]}"
  control=$(members) workers=$used
fi
reset() { { $IS_CONTROL || play playbooks/facts.yml "$control" "$workers" "$control $used"; } && play reset.yml "$control" "$workers" "$used"; }
reset || remains "Kubespray's reset.yml has failed, so ${used% } may still run Kubernetes."
