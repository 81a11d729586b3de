#!/bin/bash
# Functions that run on a control node and reach etcd.

# own_etcdctl ARGUMENT...: runs etcdctl in the etcd pod of this node.
own_etcdctl() {
  local pki
  pki=$(sed -n 's,^ *- --trusted-ca-file=\(.*\)/ca.crt$,\1,p' /etc/kubernetes/manifests/etcd.yaml)
  kube -n kube-system exec "etcd-$(own_name)" -- etcdctl --cacert "$pki/ca.crt" \
    --cert "$pki/healthcheck-client.crt" --key "$pki/healthcheck-client.key" "$@"
}

# Prints the name of this node's etcd member.
own_name() { sed -n 's/^ *- --name=//p' /etc/kubernetes/manifests/etcd.yaml; }
