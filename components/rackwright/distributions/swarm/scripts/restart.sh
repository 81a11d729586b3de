#!/bin/bash
# Functions that run on a node during a rolling package update or restart of Docker.

# pending_work UPDATES: prints JSON with the node's id in the swarm, and whether an update and a restart are
# pending. UPDATES is the value of the setting `updates`.
pending_work() {
  local id update=false restart=false
  id=$(own NodeID)
  [[ -z $1 || $(</var/lib/rackwright/docker/updates) == "$1" ]] || update=true
  ! needs_restart || restart=true
  printf '{"node_id": "%s", "update": %s, "restart": %s}\n' "$id" $update $restart
}

# update_all VERSION: updates all packages, and Docker to VERSION or, if that is empty, to the newest.
# Docker's packages are held at all other times.
update_all() {
  local held names=(docker-ce docker-ce-cli)
  read -ra held < <(cat /var/lib/rackwright/docker-holds 2>/dev/null || echo)
  if [[ $1 ]] && installed docker-ce; then
    if [[ $FAMILY == debian ]]; then install_packages "${names[@]/%/=5:$1}"; else install_packages "${names[@]/%/-$1}"; fi
    [[ $FAMILY != debian ]] || hold_packages "${names[@]}"
    update_system '--exclude=docker-ce*'
  else
    ((${#held[@]} == 0)) || install_packages "${held[@]}"
    ((${#held[@]} == 0)) || hold_packages "${held[@]}"
    update_system
  fi
}

# Starts Rackwright's stopped containers. Docker gives up on one whose overlay was unreachable when it
# started.
start_containers() {
  docker ps -aq --filter label=rackwright.container --filter status=exited | xargs -r docker start
}

# finish_update UPDATES: starts the containers, and records that this update is done.
finish_update() {
  within 60 start_containers
  echo "$1" >/var/lib/rackwright/docker/updates
}
