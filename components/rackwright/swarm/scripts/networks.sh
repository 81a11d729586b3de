#!/bin/bash
# On a manager: the swarm's networks, and what uses them.

swarm_networks() { get /networks '{"scope": ["swarm"]}'; }
network_named() { swarm_networks | jq -c --arg name "$1" '.[] | select(.Name == $name)'; }

users_of() {
  { get /services && get /tasks '{"runtime": ["attachment"]}' && get /nodes; } | jq -rs --arg id "$1" '
    (.[2] | map({(.ID): (.Spec.Labels["rackwright.node"] // .Description.Hostname)}) | add) as $nodes | [
      (.[0][] | select(any(.Spec.TaskTemplate.Networks[]?.Target, .Endpoint.VirtualIPs[]?.NetworkID; . == $id)) |
        "the service \(.Spec.Name)"),
      (.[1][] | select(.DesiredState == "running") | $nodes[.NodeID] as $node | .NetworksAttachments[]? |
        select(.Network.ID == $id) | "the container at \(.Addresses[0] // "" | split("/")[0]) on \($node)")
    ] | sort | join(", ")'
}

is_unused() { local users && users=$(users_of "$1") && [[ -z $users ]]; }
is_removed() {
  delete "/networks/$1" || true
  swarm_networks | jq -e --arg id "$1" 'all(.Id != $id)' >/dev/null
}

# remove_network NETWORK WHY ADVICE
remove_network() {
  local id name
  id=$(jq -r .Id <<<"$1") name=$(jq -r .Name <<<"$1")
  # What was removed a moment ago takes that long to let go.
  within 5 is_unused "$id" || fail "the network $name $2, but it is in use by $(users_of "$id"). It is left as it is" "$3"
  within 60 is_removed "$id" || fail "Docker does not remove the network $name" 'Correct what the output below reports'
}
