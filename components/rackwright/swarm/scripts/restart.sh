#!/bin/bash
# One member at a time: updates and reboots those that are due, and restarts Docker where its settings have changed.

restart_wanted() { ! needs_restart || own NodeID; }

# before_restart ID: prints the strength of its services. An only manager has no quorum to keep.
before_restart() {
  if node_is "$1" '.ManagerStatus != null' && (($(manager_health | wc -l) > 1)); then require_quorum_without "$1" 1; fi
  strengths "$1"
}

# Whether the swarm has heard that the restart stopped them. A container that it does not manage has no task.
has_reported() {
  local task
  is_ready "$1" && node_is "$1" '.ManagerStatus.Reachability // "reachable" | . == "reachable"' || return
  for task in $2; do [[ $(get "/tasks/$task" 2>/dev/null | jq -r .Status.State) != running ]] || return; done
}
running_tasks() { get /tasks "{\"node\": [\"$1\"]}" | jq -r '.[] | select(.Status.State == "running") | .ID'; }

# after_restart ID TASKS STRENGTHS SECONDS NODE
after_restart() {
  local weak
  within "$4" has_reported "$1" "$2" || fail "$5 is not ready after its Docker was restarted" 'See journalctl -u docker there'
  weak=$(await_strength "$3" "$4") || fail "these services have not recovered from the restart of $5: $weak" \
    'See docker service ps on a manager'
}

update_wanted() { [[ -z $1 || $(</var/lib/rackwright/docker/updates) == "$1" ]] || own NodeID; }
is_active() { [[ $(own LocalNodeState) == active ]]; }
note_updated() { echo "$1" >/var/lib/rackwright/docker/updates; }

# update_all VERSION: on the node. Docker's packages are held at all other times.
update_all() {
  local held names=(docker-ce docker-ce-cli)
  read -ra held < <(cat /var/lib/rackwright/docker-holds 2>/dev/null || echo)
  if [[ $1 ]] && installed docker-ce; then
    if [[ $FAMILY == debian ]]; then install_packages "${names[@]/%/=5:$1}"; else install_packages "${names[@]/%/-$1}"; fi
    [[ $FAMILY != debian ]] || apt-mark hold "${names[@]}"
    update_system '--exclude=docker-ce*'
  else
    ((${#held[@]} == 0)) || install_packages "${held[@]}"
    ((${#held[@]} == 0)) || apt-mark hold "${held[@]}"
    update_system
  fi
}

# set_aside ID NODE SECONDS: a label remembers its availability, in case the step is cut short.
set_aside() {
  before_restart "$1"
  change_node "$1" '.Labels["rackwright.before-update"] //= .Availability'
  drain "$@"
}
put_back() {
  within "$2" has_reported "$1" '' || fail "$3 is not ready after its reboot" 'See journalctl -u docker there'
  change_node "$1" '.Availability = (.Labels["rackwright.before-update"] // .Availability) | del(.Labels["rackwright.before-update"])'
}
# Docker gives up on a container whose overlay was out of reach when it started.
start_containers() {
  docker ps -aq --filter label=rackwright.container --filter status=exited | xargs -r docker start
}

# Most runs find nothing to do, so all nodes are asked at once.
has_work() { update_wanted "$1" && restart_wanted; }
note_work() { on "$1" has_work "$UPDATES" >"../work-$1"; }
in_lanes 8 note_work ${NODES[@]+"${NODES[@]}"}

saved=
for node in ${NODES[@]+"${NODES[@]}"}; do
  [[ -s work-$node ]] || continue
  id=$(on "$node" update_wanted "$UPDATES" | tail -n 1)
  [[ $id ]] || continue
  need_helper "$node"
  if [[ $BACKUP && -z $saved ]]; then on "$HELPER" "/usr/local/sbin/$BACKUP" now before-upgrade && saved=true; fi
  take_turn "$node" $((6 * TIMEOUT))
  say "updating $node"
  if ! is_forced "$node"; then
    on "$HELPER" await_limit "$node" "${NODES[*]}" "$LIMIT" "$TIMEOUT"
    on "$HELPER" set_aside "$id" "$node" "$TIMEOUT"
  fi
  on "$node" with_library "$LIBRARY" update_all "$VERSION"
  reboot_host "$node" $((2 * TIMEOUT))
  on "$node" within "$TIMEOUT" is_active
  need_helper "$node"
  on "$HELPER" put_back "$id" "$TIMEOUT" "$node"
  on "$node" within 60 start_containers
  on "$node" note_updated "$UPDATES"
  end_turn
done

for node in ${NODES[@]+"${NODES[@]}"}; do
  [[ -s work-$node ]] || continue
  id=$(on "$node" restart_wanted | tail -n 1)
  [[ $id ]] || continue
  need_helper "$node"
  take_turn "$node" $((2 * TIMEOUT))
  before=$(on "$HELPER" before_restart "$id" | tail -n 1)
  tasks=$(on "$HELPER" running_tasks "$id")
  say "restarting Docker on $node"
  on "$node" restart_docker
  need_helper "$node"
  on "$HELPER" after_restart "$id" "$tasks" "$before" "$TIMEOUT" "$node"
  end_turn
done
