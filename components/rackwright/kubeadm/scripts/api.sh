#!/bin/bash
# Reaching the Kubernetes API through whichever control node works.

# On a control node. It asks that node's own API server, so that the endpoint need not be up.
kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://${API_ADDRESS:-$(own_address)}:6443" "$@"; }
own_address() { sed -n 's/.*--advertise-address=//p' /etc/kubernetes/manifests/kube-apiserver.yaml; }

serves_api() { [[ -e /etc/kubernetes/admin.conf ]] && kube get --raw /readyz --request-timeout 5s >/dev/null; }

# node_field NODE JSONPATH: prints nothing if there is no such node.
node_field() { kube get node "$1" --ignore-not-found -o "jsonpath=$2"; }
is_ready() { [[ $(node_field "$1" '{.status.conditions[?(@.type=="Ready")].status}') == True ]]; }

# find_helper [NODE]: sets HELPER to a control node that serves the API. NODE is tried last.
find_helper() {
  for HELPER in "${CONTROL[@]}"; do
    [[ $HELPER == "${1:-}" ]] || ! try_on "$HELPER" serves_api || return 0
  done
  HELPER=${1:-}
  [[ " ${CONTROL[*]} " == *" $HELPER "* ]] && try_on "$HELPER" serves_api
}

need_helper() {
  within 60 find_helper "$@" && return
  on "${CONTROL[0]}" true
  fail 'no control node serves the Kubernetes API' \
    'Start the control nodes. If all of them are lost, destroy the stack and bring it up again'
}
