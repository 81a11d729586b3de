#!/bin/bash
# Only the necessary commands, in parallel.
# shellcheck source=benchmarks/by_hand/common.sh
. "$(dirname "$0")/common.sh"

prepare() {
  add_docker_source "$1"
  install_on "$1" docker-ce docker-ce-cli
  on "$1" systemctl start docker
}

# Managers change the quorum, so they join one after the other.
enter() {
  local node nodes=("$1") role=worker
  [[ $1 != managers ]] || nodes=("${control[@]:1}") role=manager
  for node in "${nodes[@]}"; do on "$node" "$(on control-1 docker swarm join-token $role | grep 'docker swarm join')"; done
}

together prepare "${control[@]}" "${workers[@]}"
on control-1 docker swarm init --advertise-addr eth0
together enter managers "${workers[@]}"
