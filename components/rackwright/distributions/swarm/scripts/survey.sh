#!/bin/bash
# Refuses an existing host that installing Docker would harm, or that Rackwright's firewall would cut off from
# its swarm. It changes nothing. A host that already has that firewall has passed this check before.
[[ ! -e /etc/rackwright/firewall.d/own ]] || exit 0
if ! command -v dockerd >/dev/null && ! command -v docker >/dev/null; then
  [[ ! -e /etc/kubernetes/kubelet.conf ]] ||
    fail 'it is a node of a Kubernetes cluster, whose containerd and forwarding Docker would take over' \
      'Check its address in the inventory. To use it here, take it out of that cluster, and run kubeadm reset on it'
  exit 0
fi
if ! state=$(docker info -f '{{.Swarm.LocalNodeState}} {{.Swarm.ControlAvailable}}'); then
  command -v dockerd >/dev/null || exit 0
  fail 'its Docker does not answer, so it is not known whether it is in a swarm' 'Start Docker there'
fi
[[ $state != inactive* ]] || exit 0
[[ $state != locked* ]] || fail 'it is in a swarm that is locked' 'Run docker swarm unlock there'
[[ $state == active* ]] || fail "it is in a swarm, but its state there is '${state% *}'" \
  'Let it reach its managers. To use it in another swarm, run docker swarm leave there'

managers=$(docker info -f '{{range .Swarm.RemoteManagers}}{{println .Addr}}{{end}}' | sed 's/:[0-9]*$//')
is_declared=false
for manager in $managers; do [[ " ${INVENTORY[*]} " != *" $manager "* ]] || is_declared=true; done
[[ $state == *true ]] || $is_declared || fail "it is in another swarm: none of its managers is in the inventory: ${managers//$'\n'/ }" \
  'To adopt that swarm, put one of them in the control plane. To use the host in this one, run docker swarm leave there'

if [[ $state == *true ]]; then
  $IS_MANAGER || fail 'it is a manager of a running swarm, but is declared as a worker' \
    'Move it to the control plane, or run docker node demote on it'
  peers=$(docker node ls -q | xargs docker node inspect -f \
    '{{if .ManagerStatus}}{{.ManagerStatus.Addr}}{{else if eq .Status.State "ready"}}{{.Status.Addr}}{{end}}' | sed 's/:[0-9]*$//')
else
  peers=$(docker network ls -q -f driver=overlay | xargs -r docker network inspect -f '{{range .Peers}}{{println .IP}}{{end}}')
fi
strangers=
peers=$(sort -u <<<"$peers"$'\n'"$managers")
for peer in $peers; do lies_in "$peer" "${NODE_RANGES[@]}" || strangers+=" $peer"; done
[[ -z $strangers ]] || fail "its swarm has members that the firewall would shut out:$strangers" \
  'Add them to the inventory, each with the address that the swarm knows it by as its private_address'
