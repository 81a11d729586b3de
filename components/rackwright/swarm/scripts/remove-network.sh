#!/bin/bash
# Removes a network that has left the config, unless we did not make it.

remove_own_network() {
  local network
  network=$(network_named "$1" | jq -c 'select(.Labels["rackwright.managed"])')
  [[ -z $network ]] || remove_network "$network" 'is no longer declared' 'Take those off it, or declare it again'
}

helper_to_remove "$NAME"
on "$HELPER" remove_own_network "$NAME"
