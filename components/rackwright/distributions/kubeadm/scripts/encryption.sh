#!/bin/bash
# Functions that run on a control node and look after the encryption of Secrets. They need api.sh and etcd.sh.

read_key_file() { cat /etc/kubernetes/rackwright/encryption.yaml; }

# Succeeds if this node's API server has read the key file since that was last written. It looks once a minute.
has_loaded_key_file() {
  local written metrics
  grep -q -e --encryption-provider-config=/etc/kubernetes/rackwright/ /etc/kubernetes/manifests/kube-apiserver.yaml || return 1
  written=$(date -r /etc/kubernetes/rackwright/encryption.yaml +%s.%N)
  metrics=$(kube get --raw /metrics) || return 1
  awk -v written="$written" '
    /^process_start_time_seconds / && $NF > written { loaded = 1 }
    /^apiserver_encryption_config_controller_automatic_reload_last_timestamp_seconds.*status="success"/ && $NF > written { loaded = 1 }
    END { exit !loaded }' <<<"$metrics"
}

# Has the API server store every Secret again, which it does with its current key. A Secret that someone else
# changes or deletes meanwhile makes this fail, although it needs no rewriting, so the caller checks the result.
rewrite_secrets() { kube get secrets --all-namespaces -o json | kube replace --validate=false -f - >/dev/null; }

# Prints how etcd stores Secrets: each key's name once, `plain` if any is not encrypted, and then `end`.
keys_in_use() {
  own_etcdctl get /registry/secrets/ --prefix --command-timeout 120s -w fields |
    sed -n -e 's/^"Value" : "k8s:enc:[^:]*:v[0-9]*:\([^:]*\):.*/\1/p' -e 's/^"Value" : .*/plain/p' -e 's/^"More" : false$/end/p' |
    awk '!seen[$0]++'
}
