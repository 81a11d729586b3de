#!/bin/bash
# A manager's backup: its folder of the swarm, with the raft state and the keys.

is_collector() { [[ $(own ControlAvailable) == true ]] && get "/nodes/$(own NodeID)" | jq -e .ManagerStatus.Leader >/dev/null; }

# Docker goes on running. A copy of files that have not changed meanwhile is what a power cut would leave.
try_copy() {
  rm -rf "$2/swarm"
  mkdir "$2/swarm"
  cp -a "$1"/{certificates,raft,state.json,docker-state.json} "$2/swarm" && diff -r "$1/raft" "$2/swarm/raft" >&2
}

# A restore drops entries that the log does not know to be committed, which it learns with the next entry.
write_nothing() {
  local node
  node=$(get "/nodes/$(own NodeID)") &&
    jq .Spec <<<"$node" | post "/nodes/$(own NodeID)/update?version=$(jq .Version.Index <<<"$node")" >/dev/null
}

collect() {
  local swarm
  swarm=$(get /swarm | jq -r .ID) || fail 'this is no manager with a quorum' 'Start the managers'
  within 30 write_nothing
  within 60 try_copy "$(get /info | jq -r .DockerRootDir)/swarm" "$1" ||
    fail "the swarm's state changes without pause" 'Try again when no service is being updated'
  echo "$swarm"
}
