#!/bin/bash
# Joins a node, with a token that is made for it and revoked afterwards, and waits until it is ready.

# invite NODE ADDRESS IS_CONTROL STAYING: on the helper. Clears away a predecessor, and prints on one line
# the token, the cluster's certificate and, for a control node, the keys that all of those share.
invite() {
  local known token shared=
  known=$(node_field "$1" '{.metadata.name}:{.metadata.labels.rackwright/machine}')
  [[ $known != *: ]] || fail "the cluster has a node named $1 that Rackwright did not join" 'Rename one of them'
  ! $3 || { drop_member "$1" "$2" && drop_departing_dead "$4"; } >&2
  [[ -z $known ]] || kube delete node "$1" >&2
  token=$(kubeadm token create --ttl 15m --description "For $1") ||
    fail 'cannot make a join token' 'Check that the control nodes reach their endpoint'
  cd /etc/kubernetes/pki || exit
  ! $3 || shared=$(tar -cz {,front-proxy-,etcd/}ca.{crt,key} sa.{key,pub} | base64 -w 0)
  echo "$token $(base64 -w 0 ca.crt) $shared"
}

# enrol CONFIG ENDPOINT TOKEN CERTIFICATE SHARED_KEYS APPLIED: on the node.
enrol() {
  begin_kubeadm
  trap 'rm -f /etc/kubernetes/rackwright-discovery.conf' EXIT
  printf '{"apiVersion": "v1", "kind": "Config", "current-context": "join",
    "clusters": [{"name": "join", "cluster": {"server": "https://%s", "certificate-authority-data": "%s"}}],
    "users": [{"name": "join", "user": {"token": "%s"}}],
    "contexts": [{"name": "join", "context": {"cluster": "join", "user": "join"}}]}' "$2" "$4" "$3" |
    install -D -m 600 /dev/stdin /etc/kubernetes/rackwright-discovery.conf
  if [[ $5 ]]; then
    mkdir -p /etc/kubernetes/pki
    printf '%s' "$5" | base64 -d | tar -xz -C /etc/kubernetes/pki
  fi
  run_kubeadm "$1" "$6" join
}

# takes_pods NODE: watching is cheaper than asking again and again.
takes_pods() {
  kube wait --for condition=Ready --timeout 10s "node/$1" >/dev/null 2>&1 &&
    [[ $(node_field "$1" '{.spec.taints[*].key}') != *cloudprovider.kubernetes.io/uninitialized* ]]
}

# settle NODE LABELS TAINTS AWAIT_READY SECONDS TOKEN_ID: on the helper.
settle() {
  [[ -z $6 ]] || within 60 kube -n kube-system delete secret --ignore-not-found "bootstrap-token-$6"
  within 60 mark_node "$1" "$2" "$3" || fail 'it has not registered with the cluster' 'See journalctl -u kubelet there'
  if $4 && ! within "$5" takes_pods "$1"; then
    node_field "$1" '{.status.conditions[?(@.type=="Ready")].message}{"\n"}' >&2
    kube get pods --all-namespaces --field-selector "spec.nodeName=$1" >&2
    fail "it is not ready for pods after $5 seconds" 'Check the CNI and the cloud controller among the pods below'
  fi
}

token=
state=$(on "$NODE" final_membership | tail -n 1)
need_helper "$NODE"
if [[ $state != joined ]]; then
  say "joining $NODE"
  invitation=$(on "$HELPER" invite "$NODE" "$ADDRESS" "$IS_CONTROL" "${STAYING[*]}" | tail -n 1)
  read -r token certificate shared < <(printf '%s\n' "$invitation")
  secret "$token" "$shared"
  on "$NODE" enrol "$CONFIG" "$ENDPOINT" "$token" "$certificate" "$shared" "$APPLIED"
fi
on "$HELPER" settle "$NODE" "$LABELS" "$TAINTS" "$AWAIT_READY" "$TIMEOUT" "${token%.*}"
! $IS_CONTROL || on "$NODE" within "$TIMEOUT" serves_api ||
  fail 'it has joined, but does not serve the API' 'See the logs of its etcd and its API server in /var/log/containers'
