#!/bin/bash
# On a container's host.

# remove_container OWNER: its volumes stay.
remove_container() {
  local ids
  ids=$(docker ps -aq --filter "label=rackwright.container=$1")
  [[ -z $ids ]] || { xargs docker stop <<<"$ids" && xargs docker rm <<<"$ids"; } >/dev/null
}
