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

is_idle() {
  ! is_ready "$1" || get /tasks "{\"node\": [\"$1\"]}" | jq -e 'all(.Status.State != "running")' >/dev/null
}

# A node that has just come back stands in for this one only once its tasks of global services run.
others_have_started() {
  get /tasks '{"desired-state": ["running"]}' | jq -e --arg node "$1" \
    'all(.Slot or .NodeID == $node or (.Status.State | test("^(new|assigned|accepted|preparing|ready|starting)$") | not))' >/dev/null
}

# drain ID NODE SECONDS
drain() {
  local before was weak
  within $(($3 < 60 ? $3 : 60)) others_have_started "$1" || true
  before=$(strengths "$1") was=$(node_field "$1" .Spec.Availability)
  change_node "$1" '.Availability = "drain"'
  if ! weak=$(await_strength "$before" "$3" "$1") && is_ready "$1"; then
    change_node "$1" ".Availability = \"$was\""
    fail "it stays, since these services do not come up on other nodes: $weak" \
      "Make room for them, or scale them down. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$2"
  fi
  # Leaving kills what has not stopped by then.
  within "$3" is_idle "$1" || true
}

# others_down NODE DECLARED: prints those that are missing or not ready.
others_down() {
  get /nodes | jq -r --arg node "$1" --arg declared "$2" '($declared | split(" ")) - [$node] -
    map(select(.Status.State == "ready") | .Spec.Labels["rackwright.node"]) | join(" ")'
}
is_within_limit() { DOWN=$(others_down "$1" "$2") && (($(wc -w <<<"$DOWN") < $3)); }

# await_limit NODE DECLARED LIMIT SECONDS
await_limit() {
  within "$4" is_within_limit "$@" || fail "$1 stays in service, since $3 of its group may be unavailable, and these are: $DOWN" \
    "Repair those first; rackwright status says how. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$1"
}
