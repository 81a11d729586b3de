#!/bin/bash
# Joins a node to the cluster. `invite` runs on a control node, and `enrol` then runs on the new node.

# invite NODE IS_CONTROL: prints JSON with a join token and the cluster's CA certificate. For a control node
# it adds the keys and the files that all control nodes share.
invite() {
  local token certificate shared='' files=''
  token=$(kubeadm token create --ttl 15m --description "For $1") ||
    fail 'cannot make a join token' 'Check that the control nodes reach their endpoint'
  cd /etc/kubernetes/pki || exit
  certificate=$(base64 -w 0 ca.crt)
  ! $2 || shared=$(tar -cz {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub} | base64 -w 0)
  ! $2 || files=$(pack_shared_files | base64 -w 0)
  printf '{"token": "%s", "certificate": "%s", "shared_keys": "%s", "shared_files": "%s"}' "$token" "$certificate" "$shared" "$files"
}

# enrol CONFIG ENDPOINT TOKEN CERTIFICATE SHARED_KEYS SHARED_FILES APPLIED: runs kubeadm join with what `invite` printed.
enrol() {
  begin_kubeadm
  trap 'rm -rf /etc/kubernetes/rackwright-discovery.conf "$RW_WORK"' EXIT
  rm -f /etc/kubernetes/rackwright-discovery.conf
  printf '{"apiVersion": "v1", "kind": "Config", "current-context": "join",
    "clusters": [{"name": "join", "cluster": {"server": "https://%s", "certificate-authority-data": "%s"}}],
    "users": [{"name": "join", "user": {"token": "%s"}}],
    "contexts": [{"name": "join", "context": {"cluster": "join", "user": "join"}}]}' "$2" "$4" "$3" |
    install -D -m 600 /dev/stdin /etc/kubernetes/rackwright-discovery.conf
  if [[ $5 ]]; then
    mkdir -p /etc/kubernetes/pki
    printf '%s' "$5" | base64 -d | tar -xz -C /etc/kubernetes/pki
    printf '%s' "$6" | base64 -d | tar -xz -C / --numeric-owner
  fi
  run_kubeadm "$1" "$7" join
}
