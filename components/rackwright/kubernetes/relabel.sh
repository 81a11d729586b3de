#!/bin/bash
# Gives a group's nodes its labels and taints.

mark_all() {
  local node current
  current=$(kube get nodes -o \
    'jsonpath={range .items[*]}{.metadata.name}|{.metadata.annotations.rackwright/labels}|{.metadata.annotations.rackwright/taints}{"\n"}{end}')
  for node in "${@:3}"; do
    grep -qxF "$node|$1|$2" <<<"$current" || within 30 mark_node "$node" "$1" "$2" ||
      fail "cannot set the labels and taints of $node" 'Check that it is still in the cluster'
  done
}

((${#NODES[@]})) || exit 0
need_helper
in_cluster mark_all "$LABELS" "$TAINTS" "${NODES[@]}"
