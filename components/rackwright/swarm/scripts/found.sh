#!/bin/bash
# Adopts the swarm that the managers are in, or founds one. Returns its id, whether it is ours, and the MTU.

# Prints its MTU, its state, and if it is a manager, the id of its swarm.
describe() {
  echo "$(interface_mtu "$1") $(get /info | jq -r '.Swarm | "\(.LocalNodeState) \(.Cluster.ID // "")"')"
}

# found CLUSTER ADDRESS POOL SUBNET_SIZE PORT
found() {
  note_entry true
  jq -n --arg name "$1" --arg address "$2" --arg pool "$3" --argjson size "$4" --argjson port "$5" '{
    ListenAddr: "0.0.0.0:2377", AdvertiseAddr: $address, DefaultAddrPool: [$pool], SubnetSize: $size,
    DataPathPort: $port, Availability: "drain", Spec: {Labels: {"rackwright.cluster": $name}}}' | post /swarm/init ||
    fail 'Docker does not found the swarm' 'Correct what the output below reports'
}

settings() {
  get /swarm | jq -r --arg name "$1" '[.ID, .Spec.Labels["rackwright.cluster"] == $name,
    (.DataPathPort // 0 | if . == 0 then 4789 else . end), (.DefaultAddrPool // ["10.0.0.0/8"] | join(","))] | @tsv'
}

smallest=65535 swarm='' manager='' members=''
for index in "${!MANAGERS[@]}"; do
  node=${MANAGERS[index]}
  described=$(on "$node" describe "${ADDRESSES[index]}" | tail -n 1)
  read -r mtu state id <<<"$described"
  ((mtu >= smallest)) || smallest=$mtu
  [[ $state != locked ]] || fail "$node is in a swarm that is locked" 'Run docker swarm unlock there'
  [[ $state == inactive ]] || members+=" $node"
  [[ $id ]] || continue
  [[ -z $swarm || $id == "$swarm" ]] || fail "$manager and $node manage different swarms" \
    'Keep the hosts of one swarm in this control plane, or have the other leave its own'
  swarm=$id manager=$node
done

if [[ $SNAPSHOT ]]; then
  address=$(on "${MANAGERS[0]}" snapshot_address "$BACKUP" "$SNAPSHOT" | tail -n 1) manager=''
  for index in "${!MANAGERS[@]}"; do [[ ${ADDRESSES[index]} != "$address" ]] || manager=${MANAGERS[index]}; done
  [[ $manager ]] || fail "the snapshot is from the manager at $address, and only one with that address can take its place" \
    'Give one of the managers that address, or set restore to a snapshot of another manager'
  [[ -z $members ]] || try_on "$manager" is_restored "$ATTEMPT" || fail "these are still in a swarm, which restore would overwrite:$members" \
    'Raise the generation of the control plane too, which replaces all of its nodes. Or take restore out'
  say "restoring the snapshot $SNAPSHOT on $manager"
  on "$manager" restore "$BACKUP" "$SNAPSHOT" "$address" "$ATTEMPT" "$CLUSTER"
elif [[ -z $swarm ]]; then
  [[ -z $members ]] || fail "these are in a swarm, but none is a manager with a quorum:$members" \
    'Put a working manager of that swarm in the control plane. For a new swarm, run docker swarm leave on them'
  manager=${MANAGERS[0]}
  say "founding the swarm on $manager"
  on "$manager" found "$CLUSTER" "${ADDRESSES[0]}" "$POOL" "$SUBNET_SIZE" "$DATA_PATH_PORT"
fi

described=$(on "$manager" settings "$CLUSTER" | tail -n 1)
read -r swarm is_ours port pool <<<"$described"
[[ $port == "$DATA_PATH_PORT" ]] || fail "the running swarm sends its overlays to port $port" "Set data_path_port to $port"
! $POOL_IS_GIVEN || [[ ,$pool, == *,"$POOL",* ]] ||
  fail "the running swarm has the address pool $pool, which cannot be changed" 'Leave out address_pool'
$is_ours || say "adopting the swarm $swarm"
result "$swarm $is_ours $smallest"
