#!/bin/bash
# Stands in for Kubespray's wrapper of etcdctl. A member is a node that has its id in the label etcd-member.
set -euo pipefail
kube() { /opt/bin/kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"; }

case "$1 $2" in
  "member list")
    member='{"ID": %s, "name": "%s", "peerURLs": ["https://%s:2380"]}\n'
    fields='{range .items[*]}{.metadata.labels.etcd-member} {.metadata.name} {.status.addresses[0].address} {end}'
    echo "{\"members\": [$(kube get nodes -l etcd-member -o "jsonpath=$fields" | xargs printf "$member" | paste -sd,)]}"
    ;;
  "member remove") kube label nodes -l "etcd-member=$((16#$3))" etcd-member- ;;
  *) exit 2 ;;
esac
