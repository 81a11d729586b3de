#!/bin/bash
# On a container's host.

# remove_container OWNER: its volumes stay.
remove_container() {
  local ids
  ids=$(docker ps -aq --filter "label=rackwright.container=$1")
  [[ -z $ids ]] || { xargs docker stop <<<"$ids" && xargs docker rm <<<"$ids"; } >/dev/null
}

# pull_image IMAGE: one that the host has will do if the registry does not answer.
pull_image() {
  docker pull -q "$1" || docker image inspect "$1" >/dev/null ||
    fail "its host cannot pull $1" 'Check the name, and that root has logged in to the registry'
}

last_output() { docker logs --tail 15 "$1" 2>&1; }
