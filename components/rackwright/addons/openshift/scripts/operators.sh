#!/bin/bash
# Functions that install an operator from the cluster's catalog.

# shows NAMESPACE OBJECT JSONPATH VALUE: succeeds if the field has that value. Otherwise it pauses and fails.
shows() { [[ $(kube -n "$1" get "$2" -o "jsonpath=$3" 2>/dev/null) == "$4" ]] || { sleep 2 && return 1; }; }

# is_installed PACKAGE NAMESPACE: succeeds once the subscription's ClusterServiceVersion has succeeded.
is_installed() {
  local version
  version=$(kube -n "$2" get "subscriptions.operators.coreos.com/$1" -o 'jsonpath={.status.installedCSV}')
  shows "$2" "clusterserviceversions/${version:-none}" '{.status.phase}' Succeeded
}

# give_up NAMESPACE OBJECT: prints the object's conditions, and fails the step.
give_up() {
  kube -n "$1" get "$2" -o 'jsonpath={range .status.conditions[*]}{.type}: {.message}{"\n"}{end}' || true
  fail "$2 is not ready after $TIMEOUT seconds" 'See its conditions below'
}

# subscribe PACKAGE NAMESPACE MANIFEST: applies the subscription, and waits until the operator is installed.
subscribe() {
  say "installing $1"
  apply_manifest "$3"
  within "$TIMEOUT" is_installed "$1" "$2" || give_up "$2" "subscriptions.operators.coreos.com/$1"
}
