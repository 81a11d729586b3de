#!/bin/bash
# Stops the master on a bastion, which outlives it. The master's keys and /srv are kept.
hook=/etc/rackwright/release.d/30-salt-master
within 5 try_on "$MASTER" bash $hook ||
  remains "$MASTER accepts no login. If it still runs, run $hook there with bash"
