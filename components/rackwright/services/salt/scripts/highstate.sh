#!/bin/bash
# Applies the highstate on the whole fleet.
say "applying the highstate on ${#MINIONS[@]} minions"
rackwright-salt-apply "${MINIONS[@]}"
