#!/bin/bash
# A control node's backup: etcd's snapshot, and the keys that all control nodes share.

is_collector() {
  [[ -e /etc/kubernetes/admin.conf && $(etcd_on "$(own_name)" endpoint status -w json) =~ \"member_id\":([0-9]+).*\"leader\":([0-9]+) &&
    ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]
}

collect() {
  local data
  data=$(sed -n 's/^ *- --data-dir=//p' /etc/kubernetes/manifests/etcd.yaml)
  within 60 etcd_on "$(own_name)" snapshot save "$data/snapshot.db" >&2 ||
    fail 'etcd gives no snapshot' 'Check that the cluster has its quorum'
  mv "$data/snapshot.db" "$1/etcd.db"
  tar -C /etc/kubernetes/pki -cf "$1/keys.tar" {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub}
  sed -n 's/^ *image: .*:v//p' /etc/kubernetes/manifests/kube-apiserver.yaml >"$1/version"
  cksum </etc/kubernetes/pki/ca.crt | cut -d ' ' -f 1
}
