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

# refuse_loss NODE LASTING_PATHS: on the node. A volume without a name of its own is scratch space.
refuse_loss() {
  local lost
  lost=$(get /volumes | jq -r --arg lasting "$2" '[.Volumes[]? | select(.Driver == "local" and (.Options | length == 0) and
    (.Name | test("^[0-9a-f]{64}$") | not)) | . as $volume |
    select(any($lasting | split(" ")[] | rtrimstr("/") + "/"; . as $path | $volume.Mountpoint | startswith($path)) | not) | .Name] | join(" ")')
  [[ -z $lost ]] || fail "its disk goes with it, and holds these volumes: $lost" \
    "Move that data, and remove the volumes. To lose it, set RACKWRIGHT_FORCE_REMOVE=$1"
}

if [[ $(handed "$GROUP.restoring") ]]; then
  is_forced "$NODE" || ! find_helper || fail "$HELPER still manages the swarm that restore would overwrite" \
    "Take restore out. To go back to the snapshot regardless, set RACKWRIGHT_FORCE_REMOVE='${MANAGERS[*]}'"
  exit 0
fi
helper_to_remove "$NODE"
own_id=$(try_on "$NODE" own NodeID | tail -n 1) || own_id=
id=$(on "$HELPER" identify "$NODE" "$MACHINE" "$own_id" | tail -n 1)
[[ $id ]] || exit 0

take_turn "$NODE" $((2 * TIMEOUT))
say "removing $NODE"
drains=true
! is_forced "$NODE" || drains=false
if $drains && [[ $own_id == "$id" ]]; then
  on "$NODE" refuse_loss "$NODE" "$LASTING"
  declared=$(handed "$GROUP.nodes")
  [[ " $declared " != *" $NODE "* ]] || on "$HELPER" await_limit "$NODE" "$declared" "$(handed "$GROUP.limit")" "$TIMEOUT"
fi
on "$HELPER" retire "$id" "$NODE" "$TIMEOUT" $drains
[[ $own_id != "$id" ]] || try_on "$NODE" leave_as "$id" || say "$NODE did not leave by itself"
need_helper "$NODE"
on "$HELPER" evict "$id"
