#!/bin/bash
# Reaching etcd from a control node.

# etcd_on NODE ARGUMENT...
etcd_on() {
  local pki=/etc/kubernetes/pki/etcd
  kube -n kube-system exec "etcd-$1" -- etcdctl --cacert $pki/ca.crt \
    --cert $pki/healthcheck-client.crt --key $pki/healthcheck-client.key "${@:2}"
}

own_name() { sed -n 's/^ *- --name=//p' /etc/kubernetes/manifests/etcd.yaml; }
