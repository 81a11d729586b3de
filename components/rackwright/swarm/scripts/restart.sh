#!/bin/bash
# Restarts Docker on the members whose settings have changed, one at a time.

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

for node in ${NODES[@]+"${NODES[@]}"}; do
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
