#!/bin/bash
# Has the cloud controller remove its load balancers, whose ports would keep the network from going, and
# lists the persistent volumes that stay.

balanced_services() {
  kube get services --all-namespaces -o \
    'jsonpath={range .items[?(@.spec.type=="LoadBalancer")]}{.metadata.namespace}/{.metadata.name} {end}'
}

none_left() {
  local services service
  services=$(balanced_services) || return
  for service in $services; do kube -n "${service%/*}" delete service --wait=false "${service#*/}"; done
  [[ -z $services ]]
}

remove_balancers() {
  within 600 none_left || fail "these Services still have a load balancer: $(balanced_services)" \
    'See the log of the cloud controller. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=balancers'
}

# volumes [POLICY]
volumes() {
  local fields='{.spec.persistentVolumeReclaimPolicy} {.metadata.name} of {.spec.claimRef.namespace}/{.spec.claimRef.name}'
  kube get persistentvolumes -o "jsonpath={range .items[*]}$fields ({.spec.csi.volumeHandle}{.spec.nfs.path}{.spec.local.path}{.spec.hostPath.path}){\"\n\"}{end}" |
    sed -n "s/^${1:-[^ ]*} //p"
}

# delete_having KIND JSONPATH
delete_having() {
  kube get "$1" --all-namespaces -o "jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {$2}{\"\n\"}{end}" |
    while read -r space name has; do [[ -z $has ]] || kube -n "$space" delete "$1" "$name" --wait=false --ignore-not-found; done
}

volumes_are_gone() {
  local left
  delete_having statefulsets '.spec.volumeClaimTemplates[*].metadata.name'
  delete_having persistentvolumeclaims .metadata.name
  delete_having pods '.spec.volumes[*].persistentVolumeClaim.claimName'
  left=$(volumes Delete) && ! grep -qv ' of / ' <<<"${left:- of / }"
}

if ! find_helper; then
  remains "No control node of $CONTROL_PLANE answers, so any load balancers and persistent volumes of the cluster stay."
  exit 0
fi
! $CONTROLLER || is_forced balancers || on "$HELPER" remove_balancers
! $DELETE_VOLUMES || on "$HELPER" within "$TIMEOUT" volumes_are_gone || true
left=$(try_on "$HELPER" volumes) || remains "The persistent volumes of $CONTROL_PLANE cannot be listed, and stay."
while read -r volume; do [[ -z $volume ]] || remains "The persistent volume $volume is not deleted."; done <<<"$left"
