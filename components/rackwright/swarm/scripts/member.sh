#!/bin/bash
# On a node that enters a swarm.

leave_swarm() { [[ $(docker info -f '{{.Swarm.LocalNodeState}}') == inactive ]] || docker swarm leave --force; }

# note_entry IS_OURS: tells it from an adopted node. Only a swarm that we founded ends with its stack.
note_entry() {
  mkdir -p /var/lib/rackwright /etc/rackwright/release.d
  touch /var/lib/rackwright/swarm-entered
  ! $1 || { declare -f leave_swarm && echo leave_swarm; } >/etc/rackwright/release.d/40-swarm
}
