#!/bin/bash
# Gives a group's nodes their labels and availability, and flags those that are no longer in it.

# roll_call GROUP LABELS IDS AVAILABILITY...
roll_call() {
  local group=$1 labels=$2 ids=$3 id present
  shift 3
  present=$(get /nodes | jq -r --arg group "$group" '.[] | select(.Spec.Labels["rackwright.group"] == $group) | .ID')
  for id in $ids; do
    [[ $present != *"$id"* ]] || mark "$id" "$labels" "$1" false
    shift
  done
  for id in $present; do
    [[ $ids == *"$id"* ]] || change_node "$id" '.Labels["rackwright.departing"] = "true"'
  done
}

# A join that is under way fetches the new one when it tries again.
rotate_token() {
  local swarm
  swarm=$(get /swarm) || return
  jq .Spec <<<"$swarm" | post "/swarm/update?rotateWorkerToken=true&version=$(jq .Version.Index <<<"$swarm")"
}

need_helper
on "$HELPER" roll_call "$GROUP" "$LABELS" "${IDS[*]-}" ${AVAILABILITIES[@]+"${AVAILABILITIES[@]}"}
! $IS_OURS || on "$HELPER" within 45 rotate_token
