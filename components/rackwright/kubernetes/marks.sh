#!/bin/bash
# mark_node NODE LABELS TAINTS: annotations remember which are ours, so that
# those set by others stay.
mark_node() {
  local labels taints before old stale=()
  read -ra labels <<<"$2"
  read -ra taints <<<"$3"
  before=$(node_field "$1" '{.metadata.annotations.rackwright/labels}|{.metadata.annotations.rackwright/taints}')
  for old in ${before%|*}; do
    [[ " $2" == *" ${old%%=*}="* ]] || stale+=("${old%%=*}-")
  done
  kube label --overwrite node "$1" "${labels[@]}" ${stale[@]+"${stale[@]}"} || return
  for old in ${before#*|}; do
    [[ " $3 " != *" $old "* ]] || continue
    [[ " $(node_field "$1" '{range .spec.taints[*]}{.key}:{.effect} {end}')" != *" ${old%%=*}:${old##*:} "* ]] ||
      kube taint node "$1" "${old%%=*}:${old##*:}-" || return
  done
  ((${#taints[@]} == 0)) || kube taint --overwrite node "$1" "${taints[@]}" || return
  kube annotate --overwrite node "$1" "rackwright/labels=$2" "rackwright/taints=$3"
}
