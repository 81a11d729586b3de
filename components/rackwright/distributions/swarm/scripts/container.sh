#!/bin/bash
# Functions that run on the host of a container with a fixed address.

# remove_container OWNER: stops and removes the container with this owner label. Its volumes are kept.
remove_container() {
  local ids
  ids=$(docker ps -aq --filter "label=rackwright.container=$1")
  [[ -z $ids ]] || { xargs docker stop <<<"$ids" && xargs docker rm <<<"$ids"; } >/dev/null
}

# pull_image IMAGE: pulls an image. If that fails, a copy that the host already has is accepted.
pull_image() {
  docker pull -q "$1" || docker image inspect "$1" >/dev/null ||
    fail "its host cannot pull $1" 'Check the name, and that root has logged in to the registry'
}

last_output() { docker logs --tail 15 "$1" 2>&1; }
