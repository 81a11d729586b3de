#!/bin/bash
# Removes the hosts file from the nodes that answer.
for node in "${NODES[@]}"; do try_on "$node" rm -f "$FILE" || say "$node keeps $FILE"; done
