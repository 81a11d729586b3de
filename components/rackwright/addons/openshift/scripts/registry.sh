#!/bin/bash
# Creates a persistent volume claim for the image registry, and sets the registry to Managed with that claim.
need_helper
apply_manifest "apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: rackwright-registry, namespace: openshift-image-registry}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: '$CLASS'
  resources: {requests: {storage: ${SIZE_GB}Gi}}"
within 120 kube patch configs.imageregistry.operator.openshift.io cluster --type merge -p \
  '{"spec": {"managementState": "Managed", "storage": {"emptyDir": null, "pvc": {"claim": "rackwright-registry"}}}}' ||
  fail 'the registry cannot be turned on' 'Check that the cluster has the ImageRegistry capability'
