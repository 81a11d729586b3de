#!/bin/bash
# Removes the provisioner, unless a claim still needs it.

# remove_provisioner NAMESPACE CLASS IS_FORCED
remove_provisioner() {
  local claims
  claims=$(kube get persistentvolumeclaims --all-namespaces -o \
    "jsonpath={range .items[?(@.spec.storageClassName==\"$2\")]} {.metadata.namespace}/{.metadata.name}{end}") ||
    [[ $3 == true ]] || fail 'the cluster cannot list its claims, so some may be on it' 'Check that its API answers'
  [[ -z $claims || $3 == true ]] || fail "these claims are on it:$claims" "Delete them. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$2"
  kube delete --ignore-not-found --wait=false "storageclass/$2" "clusterrolebinding/$1" "clusterrole/$1" "namespace/$1"
}

need_helper
in_cluster remove_provisioner "$SPACE" "$CLASS" "$(! is_forced "$CLASS" || echo true)"
