#!/bin/bash
# On a manager: whether services have come through the loss of a node.

# Prints, for each replicated service with a task on this node, how many tasks it has running in all.
strengths() {
  get /tasks '{"desired-state": ["running"]}' | jq -c --arg node "$1" 'map(select(.Slot and .Status.State == "running")) |
    group_by(.ServiceID) | map(select(any(.NodeID == $node)) | {(.[0].ServiceID): length}) | add // {}'
}

# weakened STRENGTHS [NODE]: prints the services that run fewer tasks now, not counting those on NODE.
weakened() {
  { get /services && get /tasks '{"desired-state": ["running"]}'; } | jq -rs --argjson before "$1" --arg node "${2:-}" '
    .[1] as $all | .[0][] | .ID as $id | select($before[$id]) | ($all | map(select(.ServiceID == $id))) as $tasks |
    select(($tasks | map(select(.Status.State == "running" and .NodeID != $node)) | length) <
      ([$before[$id], .Spec.Mode.Replicated.Replicas // 0] | min)) |
    .Spec.Name + ([$tasks[].Status.Err // empty | ": " + .][0] // "")'
}

# await_strength STRENGTHS SECONDS [NODE]: on failure it prints the services. It does not wait long for
# tasks that have nowhere to go, since they are down meanwhile.
await_strength() {
  local weak start=$SECONDS
  while weak=$(weakened "$1" "${3:-}") || weak='the swarm does not answer'; [[ $weak ]]; do
    if ((SECONDS > start + $2)) || { [[ ${3:-} && $weak == *'no suitable node'* ]] && ((SECONDS > start + 5)); }; then
      echo "${weak//$'\n'/, }"
      return 1
    fi
    sleep 0.5
  done
}
