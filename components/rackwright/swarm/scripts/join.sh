#!/bin/bash
# Makes a node a member, and returns its id. A manager joins as a worker and is then promoted, so a join
# that fails leaves no hole in the quorum, and the managers' token is never used.

# On the node. Prints its state, id, whether it acts as a manager, and a checksum of its swarm's authority.
describe() {
  local info authority
  info=$(get /info)
  authority=$(jq -r .DockerRootDir <<<"$info")/swarm/certificates/swarm-root-ca.crt
  echo "$(jq -r '.Swarm | "\(.LocalNodeState) \(if .NodeID == "" then "-" else .NodeID end) \(.ControlAvailable)"' <<<"$info")" \
    "$([[ ! -e $authority ]] || tr -d '\n' <"$authority" | cksum)"
}
authority() { get /swarm | jq -r .TLSInfo.TrustRoot | tr -d '\n' | cksum; }
was_entered() { [[ -e /var/lib/rackwright/swarm-entered ]] && echo true || echo false; }

# invitation ADDRESS: on the helper. Forgets earlier machines at that address, and prints where and how to join.
invitation() {
  local id earlier
  earlier=$(get /nodes | jq -r --arg address "$1" '.[] | select(.Spec.Labels["rackwright.address"] == $address or
    (.Status | .Addr == $address and .State != "ready")) | .ID')
  for id in $earlier; do evict "$id"; done
  echo "$(node_field "$(own NodeID)" .ManagerStatus.Addr) $(get /swarm | jq -r .JoinTokens.Worker)"
}

# enter IS_OURS ADDRESS MANAGER TOKEN: it gets no task before it has its labels.
enter() {
  note_entry "$1"
  TOKEN=$4 jq -n --arg address "$2" --arg manager "$3" '{ListenAddr: "0.0.0.0:2377", AdvertiseAddr: $address,
    RemoteAddrs: [$manager], JoinToken: env.TOKEN, Availability: "drain"}' | post /swarm/join
}

promote() {
  change_node "$1" '.Role = "manager"'
  within "$2" node_is "$1" '.ManagerStatus.Reachability == "reachable"' && return
  change_node "$1" '.Role = "worker"'
  fail 'it has joined, but does not come up as a manager' 'Check that the managers reach its port 2377, and see journalctl -u docker there'
}

# Sets id, and state to "member" if it is a working one. Otherwise it leaves the node outside any swarm.
examine() {
  local described acts_as_manager trusts role
  described=$(on "$NODE" describe | tail -n 1)
  read -r state id acts_as_manager trusts <<<"$described"
  [[ $state != inactive ]] || return 0
  [[ $state != locked ]] || fail 'it is in a swarm that is locked' 'Run docker swarm unlock there'
  role=$(on "$HELPER" node_field "$id" 'if .ManagerStatus then "manager" else .Spec.Role end')
  if [[ $role ]] && try_on "$HELPER" within 20 is_ready "$id"; then
    state=member
    return
  fi
  [[ $role != manager ]] || fail 'it is a manager of this swarm, but is not ready. A manager is never forced out' \
    'See journalctl -u docker there. To have it join anew, take it out of the config and put it back'
  if [[ -z $role ]] && { $acts_as_manager || [[ $trusts && $trusts != "$(on "$HELPER" authority)" ]]; }; then
    fail 'it is in another swarm' 'Take it out of that one, with docker swarm leave'
  fi
  say "clearing the failed join of $NODE"
  on "$NODE" leave_swarm
  [[ -z $role ]] || on "$HELPER" evict "$id"
}

deadline=$((SECONDS + TIMEOUT)) attempts=0
while :; do
  need_helper "$NODE"
  examine
  [[ $state != member ]] || break
  ((attempts < 2 || SECONDS < deadline)) || fail "it has not joined in $attempts attempts" \
    'Check that it reaches port 2377 of the managers, and that its clock is right'
  sleep $((attempts < 5 ? attempts : 5))
  attempts=$((attempts + 1))
  mtu=$(on "$NODE" interface_mtu "$ADDRESS" | tail -n 1)
  ((mtu >= MTU)) || fail "its interface carries $mtu bytes, and the swarm's overlays send $MTU" "Raise that, or set mtu to $mtu"
  invited=$(on "$HELPER" invitation "$ADDRESS" | tail -n 1)
  secret "${invited#* }"
  try_on "$NODE" enter "$IS_OURS" "$ADDRESS" "${invited% *}" "${invited#* }" || true
done

is_new=$(on "$NODE" was_entered | tail -n 1)
on "$HELPER" mark "$id" "$LABELS" "$AVAILABILITY" "$is_new" \
  "$(printf '{"node": "%s", "group": "%s", "machine": "%s", "address": "%s"}' "$NODE" "$GROUP" "$MACHINE" "$ADDRESS")"
if $IS_MANAGER; then
  on "$HELPER" promote "$id" "$TIMEOUT"
  on "$NODE" within "$TIMEOUT" manages "$SWARM" || fail 'it is promoted, but does not serve the swarm' 'See journalctl -u docker there'
fi
result "$id"
