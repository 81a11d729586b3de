#!/bin/bash
# Refuses a host that is a node of another cluster. It changes nothing.

# A host with Rackwright's firewall has passed this check before, and may have joined this cluster since.
# So has a claimed node of an adopted cluster, which gets its firewall later.
[[ ! -e /etc/rackwright/firewall.d/own ]] || exit 0
[[ ! -e /etc/rackwright/owner || ! -e /etc/rackwright/release.d/00-adopted ]] || exit 0

for file in /etc/kubernetes/kubelet.conf /etc/kubernetes/manifests/*.yaml /var/lib/kubelet/kubeconfig; do
  [[ ! -e $file ]] || fail "it is a node of another Kubernetes cluster: it has $file" \
    'Check its address in the inventory. To use it here, take it out of that cluster, and run kubeadm reset on it. To take that cluster over, see rackwright adopt'
done
[[ ! -e /var/lib/etcd/member ]] || fail 'it holds the data of an etcd in /var/lib/etcd, which a reset would delete' \
  'Check its address in the inventory. To use it here, move that folder away'

# k3s, RKE2 and others keep their files elsewhere, but listen on the same ports.
for port in "${PORTS[@]}"; do
  listeners=$(ss -Hltnp "sport = :$port") ||
    fail 'ss cannot list its open ports, so it may be a node of another cluster' 'Install iproute2 on it'
  [[ -z $listeners ]] || fail "port $port is in use, perhaps by another cluster: $(tr -s ' ' <<<"$listeners")" \
    'Check its address in the inventory. To use it here, stop what listens there'
done
