#!/bin/bash
# Resets each worker of kubeadm.sh's cluster in turn, and joins it again. Only the necessary commands.
# shellcheck source=benchmarks/by_hand/common.sh
. "$(dirname "$0")/common.sh"

invitation=$(on control-1 kubeadm token create --print-join-command)
for node in "${workers[@]}"; do
  kubectl drain "$node" --ignore-daemonsets --delete-emptydir-data
  on "$node" 'kubeadm reset --force; rm -f /etc/cni/net.d/*'
  kubectl delete node "$node"
  on "$node" "$invitation"
  kubectl wait --for condition=Ready --timeout 300s "node/$node"
done
