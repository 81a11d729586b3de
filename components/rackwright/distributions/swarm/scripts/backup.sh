#!/bin/bash
# Defines a manager's backup: Docker's swarm folder, with the raft state and the keys.
# services/backup/scripts/program.sh calls is_collector and collect.

# Succeeds on the node that takes the scheduled snapshot, which is the swarm's leader.
is_collector() { [[ $(own ControlAvailable) == true ]] && get "/nodes/$(own NodeID)" | jq -e .ManagerStatus.Leader >/dev/null; }

# try_copy SWARM_FOLDER FOLDER: copies the state while Docker runs, and fails if the raft files changed
# meanwhile. A copy of unchanged files is as consistent as what a power cut would leave.
try_copy() {
  rm -rf "$2/swarm"
  mkdir "$2/swarm"
  cp -a "$1"/{certificates,raft,state.json,docker-state.json} "$2/swarm" && diff -r "$1/raft" "$2/swarm/raft" >&2
}

# Adds a raft entry that changes nothing. A restore drops entries that the log does not know to be committed,
# and the log learns that only with the next entry.
write_nothing() {
  local node
  node=$(get "/nodes/$(own NodeID)") &&
    jq .Spec <<<"$node" | post "/nodes/$(own NodeID)/update?version=$(jq .Version.Index <<<"$node")" >/dev/null
}

# collect FOLDER: saves the swarm's state, and prints the swarm's id.
collect() {
  local swarm
  swarm=$(get /swarm | jq -r .ID) || fail 'this is no manager with a quorum' 'Start the managers'
  within 30 write_nothing
  within 60 try_copy "$(get /info | jq -r .DockerRootDir)/swarm" "$1" ||
    fail "the swarm's state changes without pause" 'Try again when no service is being updated'
  echo "$swarm"
}

# describe_snapshot FOLDER: checks that a snapshot is complete, and prints JSON with its manager's certificate
# and peers, and whether it is locked. It must work on a host that has neither Docker nor jq.
describe_snapshot() {
  local file swarm=$1/swarm is_locked=false
  for file in "$swarm"/{certificates/swarm-{node.crt,node.key,root-ca.crt},state.json,docker-state.json} "$swarm"/raft/wal*/*.wal; do
    [[ -s $file ]] || fail "it is no whole snapshot of a swarm: ${file#"$1"/} is missing" 'Set restore to another one'
  done
  ! grep -q ENCRYPTED "$swarm/certificates/swarm-node.key" || is_locked=true
  printf '{"certificate": "%s", "peers": "%s", "is_locked": %s}\n' \
    "$(base64 -w0 "$swarm/certificates/swarm-node.crt")" "$(base64 -w0 "$swarm/state.json")" $is_locked
}

# collect_stopped FOLDER: saves the state of a surviving manager. If Docker is not running, daemon.json says
# where its files are.
collect_stopped() {
  local root
  root=$(get /info | jq -er .DockerRootDir) ||
    root=$({ cat /etc/docker/daemon.json 2>/dev/null || true; } | jq -rs '.[0]["data-root"] // "/var/lib/docker"')
  [[ -d $root ]] || fail "Docker's files are not in $root" 'Start Docker, so that it can say where they are'
  [[ ! -d $root/swarm/raft ]] || within 60 try_copy "$root/swarm" "$1"
}
