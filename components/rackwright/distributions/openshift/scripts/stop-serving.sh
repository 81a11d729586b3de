#!/bin/bash
# Removes the boot server from the bastion, with any Ignition configs that it still holds.
stop_serving() { [[ ! -e /etc/rackwright/release.d/25-boot ]] || bash /etc/rackwright/release.d/25-boot; }
try_on "$BASTION" stop_serving || say "$BASTION accepts no login. If it still runs, run /etc/rackwright/release.d/25-boot there with bash"
