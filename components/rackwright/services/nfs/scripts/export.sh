#!/bin/bash
# Lets nodes in. NODES holds the name and the address of each, in turn.
lock_exports
for ((index = 0; index < ${#NODES[@]}; index += 2)); do
  put "/etc/rackwright/nfs/clients/${NODES[index]}" "${NODES[index + 1]}"
done
reload_exports
