#!/bin/bash
# Functions that run on a control node and reach etcd.

# etcd_on NODE ARGUMENT...: runs etcdctl in the etcd pod of NODE.
etcd_on() {
  local pki=/etc/kubernetes/pki/etcd
  kube -n kube-system exec "etcd-$1" -- etcdctl --cacert $pki/ca.crt \
    --cert $pki/healthcheck-client.crt --key $pki/healthcheck-client.key "${@:2}"
}

# Prints the name of this node's etcd member.
own_name() { sed -n 's/^ *- --name=//p' /etc/kubernetes/manifests/etcd.yaml; }
