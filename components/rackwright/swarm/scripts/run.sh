#!/bin/bash
# Starts a container, in place of its earlier self.

# make_way ID ADDRESS: on a manager. A dead node keeps its containers' addresses until it is removed.
make_way() {
  local id holders
  node_is "$1" '.Spec.Availability == "active"' || fail 'its host is drained or paused, so Docker attaches nothing there' \
    'Set the availability of that host to active, or use another'
  holders=$(get /tasks '{"runtime": ["attachment"]}' | jq -r --arg address "$2/" \
    '.[] | select(any(.NetworksAttachments[]?.Addresses[]?; startswith($address))) | .NodeID')
  for id in $holders; do
    [[ $id != "$1" ]] || continue
    if node_is "$id" '.Spec.Labels | has("rackwright.departing")' && within 30 node_is "$id" '.Status.State == "down"'; then
      evict "$id"
    elif node_is "$id" '.Status.State == "down"'; then
      fail "its address is held by $(node_field "$id" '.Spec.Labels["rackwright.node"] // .Description.Hostname'), which is down" \
        'Take that node out of the config, or start it and remove the container there'
    fi
  done
}

has_failed() { get "/containers/$1/json" | jq -e '.RestartCount > 0 or (.State | .Restarting or (.Running | not))' >/dev/null; }

# run_container NAME OWNER REQUEST
run_container() {
  local image
  get /containers/json?all=1 | jq -e --arg name "/$1" --arg owner "$2" \
    'all(.Labels["rackwright.container"] == $owner or all(.Names[]; . != $name))' >/dev/null ||
    fail "its host has a container named $1 that this stack did not start" 'Remove or rename that one, or use another name'
  image=$(jq -r .Image <<<"$3")
  docker pull -q "$image" || docker image inspect "$image" >/dev/null ||
    fail "its host cannot pull $image" 'Check the name, and that root has logged in to the registry'
  remove_container "$2"
  post "/containers/create?name=$1" <<<"$3" || fail 'Docker does not create it' 'Correct what the output below reports'
  # The swarm takes a moment to free the address.
  within 45 post "/containers/$1/start" </dev/null || fail 'Docker does not start it' 'Correct what the output below reports'
  if within 3 has_failed "$1"; then
    docker logs --tail 15 "$1" >&2
    fail 'it exits as soon as it has started' 'Correct what the output below reports'
  fi
}

need_helper
on "$HELPER" make_way "$ID" "$ADDRESS"
on "$NODE" run_container "$NAME" "$OWNER" "$REQUEST"
