#!/bin/bash
# kubeadm.sh VERSION: only the necessary commands, in parallel.
# shellcheck source=benchmarks/by_hand/common.sh
. "$(dirname "$0")/common.sh"
version=$1

prepare() {
  local url=https://pkgs.k8s.io/core:/stable:/v${version%.*}/deb
  add_docker_source "$1"
  add_source "$1" kubernetes "$url/Release.key" "$url/ /"
  install_on "$1" containerd.io {kubeadm,kubelet,kubectl}"='$version-*'"
  # shellcheck disable=SC2016  # the host expands it
  on "$1" 'sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
    pause=$(kubeadm config images list --kubernetes-version '"$version"' | grep /pause:)
    sed "s,@PAUSE@,$pause," >/etc/containerd/config.toml; systemctl restart containerd' <containerd.toml
}

start() {
  prepare "$1"
  [[ $1 == control-1 ]] || return 0
  on "$1" 'cat >kubeadm.yaml; kubeadm init --config kubeadm.yaml' <kubeadm.yaml
  on "$1" kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f - <flannel.yaml
}

enter() { on "$1" "$invitation"; }

together start control-1 general-{1,2}
invitation=$(on control-1 kubeadm token create --print-join-command)
together enter general-{1,2}
on control-1 kubectl --kubeconfig /etc/kubernetes/admin.conf wait --for condition=Ready --timeout 300s node --all
