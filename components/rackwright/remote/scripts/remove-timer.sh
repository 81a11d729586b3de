#!/bin/bash
# Removes the timer UNIT from NODE. If the host cannot be reached, this says so and still succeeds.
try_on "$NODE" remove_timer "$UNIT" || within 5 try_on "$NODE" remove_timer "$UNIT" ||
  remains "$NODE accepts no login. If it still runs, run /etc/rackwright/release.d/20-$UNIT there with bash"
