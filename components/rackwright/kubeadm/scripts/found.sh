#!/bin/bash
# Founds the cluster on the first control node, unless one of them is a member already.

found() {
  begin_kubeadm
  run_kubeadm "$1" init --skip-token-print
}

for node in "${CONTROL[@]}"; do
  state=$(on "$node" membership | tail -n 1)
  [[ $state != joined ]] || exit 0
done
say "running kubeadm init on ${CONTROL[0]}"
on "${CONTROL[0]}" found "$CONFIG"
