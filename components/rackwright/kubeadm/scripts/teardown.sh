#!/bin/bash
# Has the cloud controller remove its load balancers, whose ports would keep the network from going.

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

! is_forced balancers || exit 0
if find_helper; then
  on "$HELPER" remove_balancers
else
  say 'No control node answers. Delete the load balancers of its Services by hand.'
fi
