#!/bin/bash
# Exports the folder to nodes. NODES alternates between a node's name and its address.
lock_exports
for ((index = 0; index < ${#NODES[@]}; index += 2)); do
  put "/etc/rackwright/nfs/clients/${NODES[index]}" "${NODES[index + 1]}"
done
reload_exports
