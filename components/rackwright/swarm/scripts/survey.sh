#!/bin/bash
# Before a host of a running swarm first gets our firewall: would that cut it off from other members?
[[ ! -e /etc/rackwright/firewall.d/own ]] || exit 0
state=$(docker info -f '{{.Swarm.LocalNodeState}} {{.Swarm.ControlAvailable}}' 2>/dev/null) || exit 0
[[ $state != locked* ]] || fail 'it is in a swarm that is locked' 'Run docker swarm unlock there'
[[ $state == active* ]] || exit 0

if [[ $state == *true ]]; then
  $IS_MANAGER || fail 'it is a manager of a running swarm, but is declared as a worker' \
    'Move it to the control plane, or run docker node demote on it'
  peers=$(docker node ls -q | xargs docker node inspect -f \
    '{{if .ManagerStatus}}{{.ManagerStatus.Addr}}{{else if eq .Status.State "ready"}}{{.Status.Addr}}{{end}}' | sed 's/:[0-9]*$//')
else
  peers=$(docker network ls -q -f driver=overlay | xargs -r docker network inspect -f '{{range .Peers}}{{println .IP}}{{end}}')
fi
strangers=
peers=$(sort -u <<<"$peers")
for peer in $peers; do lies_in "$peer" "${NODE_RANGES[@]}" || strangers+=" $peer"; done
[[ -z $strangers ]] || fail "its swarm has members that the firewall would shut out:$strangers" \
  'Add them to the inventory, each with the address that the swarm knows it by as its private_address'
