#!/bin/bash
# Functions that run on a node which is joining a swarm, or is a member of one.

leave_swarm() { [[ $(docker info -f '{{.Swarm.LocalNodeState}}') == inactive ]] || docker swarm leave --force; }

# note_entry IS_OURS: records that Rackwright put this node into the swarm, unlike an adopted node. If
# IS_OURS, the stack bootstrapped the swarm, and the node leaves it when the host is released.
note_entry() {
  mkdir -p /var/lib/rackwright /etc/rackwright/release.d
  touch /var/lib/rackwright/swarm-entered
  ! $1 || { declare -f leave_swarm && echo leave_swarm; } >/etc/rackwright/release.d/40-swarm
}

was_entered() { [[ -e /var/lib/rackwright/swarm-entered ]]; }

# Prints the CA certificate of the swarm that this node is in, or has tried to join, if there is one.
trusted_ca() {
  local root
  root=$(docker info -f '{{.DockerRootDir}}')
  [[ ! -e $root/swarm/certificates/swarm-root-ca.crt ]] || cat "$root/swarm/certificates/swarm-root-ca.crt"
}

# port_state ADDRESS:PORT: prints open if this node can connect there, and closed otherwise.
port_state() {
  if timeout 3 bash -c ': <"/dev/tcp/$1"' - "${1/://}" 2>/dev/null; then echo open; else echo closed; fi
}
