#!/bin/bash
# On a new manager: founding the swarm from a snapshot. It takes the place of the manager that the snapshot is from.

is_restored() { grep -qsxF "$1" /var/lib/rackwright/restored; }

# snapshot_address PROGRAM SNAPSHOT: Raft keeps that manager's address, whatever the new one is told to advertise.
snapshot_address() {
  local id work=/var/lib/rackwright/restore
  "/usr/local/sbin/$1" fetch "$2" $work >&2
  id=$(openssl x509 -noout -subject -nameopt multiline -in $work/data/swarm/certificates/swarm-node.crt | awk '$1 == "commonName" { print $3 }')
  jq -r --arg id "$id" '.[] | select(.node_id == $id) | .addr | split(":")[0]' $work/data/swarm/state.json
  rm -rf $work
}

# restore PROGRAM SNAPSHOT ADDRESS ATTEMPT CLUSTER
restore() {
  local folder id others work=/var/lib/rackwright/restore
  folder=$(get /info | jq -r .DockerRootDir)/swarm
  "/usr/local/sbin/$1" fetch "$2" $work
  echo "$4" >/var/lib/rackwright/restored
  systemctl stop docker.socket docker
  rm -rf "$folder"
  mv $work/data/swarm "$folder"
  rm -rf $work
  jq -c --arg address "$3" '. + {LocalAddr: "", RemoteAddr: "", AdvertiseAddr: "\($address):2377", JoinInProgress: false}' \
    "$folder/docker-state.json" >"$folder/new" && mv "$folder"/{new,docker-state.json}
  systemctl start docker
  within 90 docker swarm init --force-new-cluster --advertise-addr "$3" >/dev/null ||
    fail 'Docker does not start the swarm from the snapshot' 'Correct what the output below reports, or set restore to an earlier one'
  within 60 get /swarm >/dev/null
  note_entry "$(get /swarm | jq --arg name "$5" '.Spec.Labels["rackwright.cluster"] == $name')"
  id=$(own NodeID)
  # The managers that were lost. Raft has dropped them, so Docker would refuse to demote them.
  others=$(get /nodes | jq -r --arg id "$id" '(.[] | select(.ID == $id) | .Spec.Labels["rackwright.group"]) as $group |
    .[] | select(.ID != $id and $group and .Spec.Labels["rackwright.group"] == $group) | .ID')
  change_node "$id" 'del(.Labels["rackwright.address"])'
  for id in $others; do within 45 is_gone "$id" || fail "the swarm does not forget the node $id" 'See its reason below'; done
}
