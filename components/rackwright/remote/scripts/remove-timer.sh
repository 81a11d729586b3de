#!/bin/bash
# Stops a timer for good. A host that is gone holds nothing up.
try_on "$NODE" remove_timer "$UNIT" || within 5 try_on "$NODE" remove_timer "$UNIT" ||
  remains "$NODE does not let us in. If it still runs, run /etc/rackwright/release.d/20-$UNIT there with bash"
