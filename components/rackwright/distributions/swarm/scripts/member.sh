#!/bin/bash
# On a node that enters a swarm, or is in one.

leave_swarm() { [[ $(docker info -f '{{.Swarm.LocalNodeState}}') == inactive ]] || docker swarm leave --force; }

# note_entry IS_OURS: tells it from an adopted node. Only a swarm that we founded ends with its stack.
note_entry() {
  mkdir -p /var/lib/rackwright /etc/rackwright/release.d
  touch /var/lib/rackwright/swarm-entered
  ! $1 || { declare -f leave_swarm && echo leave_swarm; } >/etc/rackwright/release.d/40-swarm
}

was_entered() { [[ -e /var/lib/rackwright/swarm-entered ]]; }

# Prints the certificate of the CA of the swarm that it is in, or has tried to join, if there is one.
trusted_ca() {
  local root
  root=$(docker info -f '{{.DockerRootDir}}')
  [[ ! -e $root/swarm/certificates/swarm-root-ca.crt ]] || cat "$root/swarm/certificates/swarm-root-ca.crt"
}

# port_state ADDRESS:PORT: prints whether this node can connect there.
port_state() {
  if timeout 3 bash -c ': <"/dev/tcp/$1"' - "${1/://}" 2>/dev/null; then echo open; else echo closed; fi
}
