#!/bin/bash
# Defines a control node's backup: a snapshot of etcd, and the keys that all control nodes share.
# services/backup/scripts/program.sh calls is_collector and collect.

# Succeeds on the node that takes the scheduled snapshot, which is etcd's leader.
is_collector() {
  [[ -e /etc/kubernetes/admin.conf && $(own_etcdctl endpoint status -w json) =~ \"member_id\":([0-9]+).*\"leader\":([0-9]+) &&
    ${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]
}

# copy_encryption_keys FOLDER: saves the keys that Secrets are encrypted with, if there are any.
copy_encryption_keys() { [[ ! -e /etc/kubernetes/rackwright/encryption.yaml ]] || cp /etc/kubernetes/rackwright/encryption.yaml "$1/"; }

# collect FOLDER: saves the snapshot, keys and version, and prints a checksum that identifies the cluster.
collect() {
  local data
  data=$(sed -n 's/^ *- --data-dir=//p' /etc/kubernetes/manifests/etcd.yaml)
  copy_encryption_keys "$1"
  within 60 own_etcdctl snapshot save "$data/snapshot.db" >&2 ||
    fail 'etcd gives no snapshot' 'Check that the cluster has its quorum'
  mv "$data/snapshot.db" "$1/etcd.db"
  [[ ! -e /etc/kubernetes/rackwright/encryption.yaml || $(</etc/kubernetes/rackwright/encryption.yaml) == "$(cat "$1/encryption.yaml")" ]] ||
    fail 'the encryption keys changed during the snapshot, which may need either set' 'Take another'
  tar -C /etc/kubernetes/pki -cf "$1/keys.tar" {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub}
  pack_shared_files >"$1/shared-files.tar.gz"
  sed -n 's/^ *image: .*:v//p' /etc/kubernetes/manifests/kube-apiserver.yaml >"$1/version"
  cksum </etc/kubernetes/pki/ca.crt | cut -d ' ' -f 1
}

# collect_stopped FOLDER: saves the data of a surviving control node, whose etcd may be down. In that case it
# copies etcd's files as they are, and a restore must take the database without a snapshot's checksum.
collect_stopped() {
  local data
  [[ -e /etc/kubernetes/pki/ca.key ]] || return 0
  if serves_api 2>/dev/null; then
    collect "$1"
    return
  fi
  data=$(sed -n 's/^ *- --data-dir=//p' /etc/kubernetes/manifests/etcd.yaml) || data=/var/lib/etcd
  [[ ! -e $data/member ]] || cp -a "$data/member" "$1/member"
  copy_encryption_keys "$1"
  tar -C /etc/kubernetes/pki -cf "$1/keys.tar" {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub}
  pack_shared_files >"$1/shared-files.tar.gz"
  kubeadm version -o short | sed 's/^v//' >"$1/version"
}

# describe_snapshot FOLDER: checks that a snapshot is complete, and prints its Kubernetes version. The last 32
# bytes of an etcd snapshot are the SHA-256 of the rest.
describe_snapshot() {
  if [[ -e $1/etcd.db ]]; then
    [[ $(head -c -32 "$1/etcd.db" | sha256sum | cut -c 1-64) == "$(tail -c 32 "$1/etcd.db" | od -An -v -tx1 | tr -d ' \n')" ]]
  else
    [[ -s $1/member/snap/db ]]
  fi || fail 'it holds no whole database of etcd' 'Choose another'
  tar -tf "$1/keys.tar" {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub} >/dev/null || fail "it lacks the cluster's keys" 'Choose another'
  cat "$1/version"
}
