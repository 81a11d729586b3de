#!/bin/bash
# Reaches the cluster's API with oc, from the machine that runs Pulumi. It defines the same functions as
# kubernetes/scripts/helper.sh, so that other scripts work with any distribution.
need_tool openshift-client oc
OC=$(tools)/oc
printf '%s' "$ADMIN" >kubeconfig

# Runs oc in place of kubectl, with the commands for nodes under `oc adm`.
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
