#!/bin/bash
# On a manager: reading and changing the swarm's nodes.
# shellcheck disable=SC2016  # jq has variables of its own

# node_field ID FILTER: prints nothing if there is no such node.
node_field() { get /nodes "{\"id\": [\"$1\"]}" | jq -r ".[] | $2"; }
node_is() { [[ $(node_field "$1" "$2") == true ]]; }
is_ready() { node_is "$1" '.Status.State == "ready"'; }

try_change() {
  local node spec
  node=$(get "/nodes/$1") || return
  spec=$(jq -c "${@:3}" ".Spec | .Labels //= {} | $2" <<<"$node") || return
  [[ $spec == "$(jq -c .Spec <<<"$node")" ]] || post "/nodes/$1/update?version=$(jq .Version.Index <<<"$node")" <<<"$spec"
}
# change_node ID FILTER JQ_ARGUMENT...: it repeats if another change, or an election, comes between.
change_node() { within 45 try_change "$@" || fail "cannot change the swarm's node $1" 'Correct what the output below reports'; }

# mark ID LABELS AVAILABILITY IS_NEW [OWN_LABELS]. Labels that others set stay, and so does an availability
# until the wanted one changes.
mark() {
  change_node "$1" '.Labels["rackwright.availability"] as $last |
    if $last != $wanted and ($new or $last or ($wanted | startswith("default-") | not))
    then .Availability = ($wanted | ltrimstr("default-")) else . end |
    .Labels |= delpaths([(.["rackwright.labels"] // "" | split(" ")[]), "rackwright.departing" | [.]]) + $labels +
      ($own + {availability: $wanted, labels: ($labels | keys | join(" "))} | with_entries(.key |= "rackwright." + .))' \
    --argjson labels "$2" --arg wanted "$3" --argjson new "$4" --argjson own "${5:-null}"
}

# Prints the id of each manager, and whether it answers. The swarm's own view lags behind a crash.
manager_health() {
  local id address seen
  get /nodes | jq -r '.[] | select(.ManagerStatus) | "\(.ID) \(.ManagerStatus | "\(.Addr) \(.Reachability)")"' |
    while read -r id address seen; do
      if [[ $seen == reachable ]] && timeout 3 bash -c ': <"/dev/tcp/$1"' - "${address/://}" 2>/dev/null; then
        echo "$id up"
      else echo "$id down"; fi
    done
}

# has_quorum_without ID STAYS: would the others have one, with it gone (0) or only silent (1)?
has_quorum_without() {
  manager_health | awk -v id="$1" -v stays="$2" '$1 != id { all++; up += $2 == "up" } END { exit !(2 * up > all + stays) }'
}

require_quorum_without() {
  within 20 has_quorum_without "$@" && return
  local id health silent=
  while read -r id health; do
    [[ $health == up ]] || silent+=" $(node_field "$id" '.Spec.Labels["rackwright.node"] // .Description.Hostname')"
  done < <(manager_health)
  fail "the other managers would have no quorum without it${silent:+, since these do not answer:$silent}" \
    'Start the managers that are down, or take them out first'
}

demote() {
  node_is "$1" '.Spec.Role == "manager" or .ManagerStatus != null' || return 0
  require_quorum_without "$1" 0
  change_node "$1" '.Role = "worker"'
  within 90 node_is "$1" '.ManagerStatus == null' || fail 'the swarm does not demote it' 'See docker node ls on a manager'
}

is_gone() { delete "/nodes/$1?force=true" || { local left && left=$(node_field "$1" .ID) && [[ -z $left ]]; }; }
# evict ID: for a node that has left, or is dead.
evict() {
  demote "$1"
  within 45 is_gone "$1" || fail "the swarm does not forget the node $1" 'Correct what the output below reports'
}
