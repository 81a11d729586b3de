#!/bin/bash
# Applies the CNI and the cloud controllers.

# apply_all CONTROLLER CINDER MANIFEST...
apply_all() {
  local manifest running=
  ! $1 || running=$(kube -n kube-system get daemonsets,deployments -l rackwright/reads=cloud-config -o name)
  for manifest in "${@:3}"; do apply_manifest "$manifest"; done
  if $1 && ! $2; then
    kube -n kube-system delete -l rackwright/part=cinder \
      daemonsets,deployments,serviceaccounts,clusterroles,clusterrolebindings,csidrivers,storageclasses
  fi
  # They read cloud.conf only when they start.
  [[ -z $running ]] || kube -n kube-system rollout restart daemonsets,deployments -l rackwright/reads=cloud-config
}

((${#MANIFESTS[@]})) || exit 0
need_helper
on "$HELPER" apply_all "$CONTROLLER" "$CINDER" "${MANIFESTS[@]}"
