#!/bin/bash
# Takes a snapshot on the first host that answers.
for node in "${NODES[@]}"; do ! try_on "$node" true || break; done
on "$node" "/usr/local/sbin/$PROGRAM" now
