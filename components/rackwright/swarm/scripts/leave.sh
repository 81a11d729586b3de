#!/bin/bash
# Takes a node out of the swarm: drain, demote, leave, remove. The node itself is not needed.

# identify NODE MACHINE OWN_ID: a node whose join broke off has no labels yet.
identify() {
  get /nodes | jq -r --arg node "$1" --arg machine "$2" --arg id "$3" 'map(select(.ID == $id and .Spec.Labels["rackwright.machine"] == null or
    (.Spec.Labels | .["rackwright.node"] == $node and .["rackwright.machine"] == $machine)))[0].ID // empty'
}

# Dead managers that are leaving too go first: without them the others can spare more.
demote_departing_dead() {
  local id health managers
  managers=$(manager_health)
  while read -r id health; do
    [[ $health == up ]] || ! node_is "$id" '.Spec.Labels | has("rackwright.departing")' || demote "$id"
  done <<<"$managers"
}

is_idle() {
  ! is_ready "$1" || get /tasks "{\"node\": [\"$1\"]}" | jq -e 'all(.Status.State != "running")' >/dev/null
}

# drain ID NODE SECONDS
drain() {
  local before was weak
  before=$(strengths "$1") was=$(node_field "$1" .Spec.Availability)
  change_node "$1" '.Availability = "drain"'
  if ! weak=$(await_strength "$before" "$3" "$1") && is_ready "$1"; then
    change_node "$1" ".Availability = \"$was\""
    fail "it stays, since these services do not come up on other nodes: $weak" \
      "Make room for them, or scale them down. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$2"
  fi
  # Leaving kills what has not stopped by then.
  within "$3" is_idle "$1" || true
}

# retire ID NODE SECONDS DRAIN
retire() {
  if node_is "$1" '.ManagerStatus != null'; then
    demote_departing_dead
    ! node_is "$1" '.ManagerStatus != null' || require_quorum_without "$1" 0
  fi
  if $4 && is_ready "$1"; then drain "$1" "$2" "$3"; fi
  demote "$1"
}

leave_as() { [[ $(own NodeID) != "$1" ]] || post '/swarm/leave?force=true' </dev/null; }

helper_to_remove "$NODE"
own_id=$(try_on "$NODE" own NodeID | tail -n 1) || own_id=
id=$(on "$HELPER" identify "$NODE" "$MACHINE" "$own_id" | tail -n 1)
[[ $id ]] || exit 0

take_turn "$NODE" $((2 * TIMEOUT))
say "removing $NODE"
drains=true
! is_forced "$NODE" || drains=false
on "$HELPER" retire "$id" "$NODE" "$TIMEOUT" $drains
[[ $own_id != "$id" ]] || try_on "$NODE" leave_as "$id" || say "$NODE did not leave by itself"
need_helper "$NODE"
on "$HELPER" evict "$id"
