#!/bin/bash
# Functions that run on a control node and reach etcd.

# etcd_on NODE ARGUMENT...: runs etcdctl in the etcd pod of NODE, which is this node.
etcd_on() {
  local pki
  pki=$(sed -n 's,^ *- --trusted-ca-file=\(.*\)/ca.crt$,\1,p' /etc/kubernetes/manifests/etcd.yaml)
  kube -n kube-system exec "etcd-$1" -- etcdctl --cacert "$pki/ca.crt" \
    --cert "$pki/healthcheck-client.crt" --key "$pki/healthcheck-client.key" "${@:2}"
}

# Prints the name of this node's etcd member.
own_name() { sed -n 's/^ *- --name=//p' /etc/kubernetes/manifests/etcd.yaml; }
