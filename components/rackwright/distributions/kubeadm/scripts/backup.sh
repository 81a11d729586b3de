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

# A survivor's files are as etcd has left them, so a restore takes the database without a snapshot's checksum.
collect_stopped() {
  local data
  [[ -e /etc/kubernetes/pki/ca.key ]] || return 0
  if serves_api 2>/dev/null; then
    collect "$1"
    return
  fi
  data=$(sed -n 's/^ *- --data-dir=//p' /etc/kubernetes/manifests/etcd.yaml) || data=/var/lib/etcd
  [[ ! -e $data/member ]] || cp -a "$data/member" "$1/member"
  tar -C /etc/kubernetes/pki -cf "$1/keys.tar" {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub}
  kubeadm version -o short | sed 's/^v//' >"$1/version"
}

# describe_snapshot FOLDER: prints its version of Kubernetes. etcd ends a snapshot with its SHA-256.
describe_snapshot() {
  if [[ -e $1/etcd.db ]]; then
    [[ $(head -c -32 "$1/etcd.db" | sha256sum | cut -c 1-64) == "$(tail -c 32 "$1/etcd.db" | od -An -v -tx1 | tr -d ' \n')" ]]
  else
    [[ -s $1/member/snap/db ]]
  fi || fail 'it holds no whole database of etcd' 'Choose another'
  tar -tf "$1/keys.tar" {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub} >/dev/null || fail "it lacks the cluster's keys" 'Choose another'
  cat "$1/version"
}
