#!/bin/bash
# Installs OpenShift Data Foundation on a pool. If it uses the nodes' own disks, LOCAL holds the arguments of
# `subscribe` for the Local Storage Operator, followed by the manifest of the LocalVolumeSet.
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
