#!/bin/bash
# Accepts a host that is a running kubeadm node. It changes nothing. Any other host goes on to foreign-node.sh.
if [[ -e /etc/kubernetes/kubelet.conf && ! -e /var/lib/rackwright/kubeadm ]]; then
  command -v kubeadm >/dev/null || fail 'it is a Kubernetes node without kubeadm' 'Leave it out of the config'
  [[ -S /run/containerd/containerd.sock ]] || fail 'it does not run containerd' 'Leave it out of the config'
  systemctl is-active -q kubelet || fail 'its kubelet does not run' 'Start it, or leave the host out of the config'
  exit 0
fi
