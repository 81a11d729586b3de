#!/bin/bash
# Installs OpenShift Data Foundation on a pool.
need_helper
kube label --overwrite nodes -l "rackwright/pool=$POOL" "$LABEL="
if ((${#LOCAL[@]})); then
  subscribe "${LOCAL[@]}"
  apply_manifest "${LOCAL[3]}" 300
fi
subscribe "${SUBSCRIPTION[@]}"
apply_manifest "$MANIFEST" 600
say 'waiting for the storage cluster'
within "$TIMEOUT" shows openshift-storage storageclusters/ocs-storagecluster '{.status.phase}' Ready ||
  give_up openshift-storage storageclusters/ocs-storagecluster
