#!/bin/bash
# Stores the Ignition config of CoreOS's live system, which is the same for all machines and holds no secret.
put /srv/rackwright-boot/coreos/live.ign "$CONFIG"
