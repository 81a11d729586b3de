#!/bin/bash
# The cluster's API, through oc on this machine.
need_tool openshift-client oc
OC=$(tools)/oc
printf '%s' "$ADMIN" >kubeconfig

kube() {
  case $1 in cordon | uncordon | drain | taint) set -- adm "$@" ;; esac
  "$OC" --kubeconfig "$RW_WORK/kubeconfig" --cache-dir "$RW_WORK/oc-cache" "$@"
}
in_cluster() { "$@"; }
find_helper() { kube get --raw /readyz --request-timeout 10s >/dev/null; }
need_helper() {
  within 120 find_helper || fail "the cluster's API does not answer" \
    'Check that the control nodes run, and that allow_from holds your address'
}
