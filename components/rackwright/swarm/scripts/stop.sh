#!/bin/bash
# Removes a container. A host that is dead does not hold that up.
if try_on "$NODE" true || try_on "$NODE" true; then on "$NODE" remove_container "$OWNER"; else
  say "$NODE does not answer. If it comes back, remove the container $NAME there"
fi
