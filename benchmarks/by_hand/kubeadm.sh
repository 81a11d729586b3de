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
  kubectl apply -f - <flannel.yaml
}

# Control nodes change the quorum, so they join one after the other.
enter() {
  local node key
  if [[ $1 != control ]]; then
    on "$1" "$invitation"
    return
  fi
  ((${#control[@]} > 1)) || return 0
  key=$(on control-1 kubeadm init phase upload-certs --upload-certs --config kubeadm.yaml | tail -n 1)
  for node in "${control[@]:1}"; do on "$node" "$invitation --control-plane --certificate-key $key"; done
}

together start "${control[@]}" "${workers[@]}"
invitation=$(on control-1 kubeadm token create --print-join-command)
together enter control "${workers[@]}"
kubectl wait --for condition=Ready --timeout 300s node --all
