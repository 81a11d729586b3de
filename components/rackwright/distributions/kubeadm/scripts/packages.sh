#!/bin/bash
# Functions that install the Kubernetes packages on a host. They need the library's packages.sh and
# sources.sh.

# kubernetes_source REPOSITORY VERSION: adds the package source for a version. Each minor release has its own.
kubernetes_source() {
  local url=$1/core:/stable:/v${2%.*}
  if grep -rqs --include '*.list' --include '*.sources' --exclude 'rackwright-*' -e "^[^#]*$url/deb" /etc/apt/sources.list{,.d}; then
    # apt refuses to work at all if a repository is listed twice with different key files.
    drop /etc/apt/sources.list.d/rackwright-kubernetes.list
  elif [[ $FAMILY == debian ]]; then
    apt_source kubernetes "$url/deb/Release.key" "$url/deb/ /"
  else
    rpm_source kubernetes "$url/rpm/repodata/repomd.xml.key" "$url/rpm/" 'exclude=kubeadm kubelet kubectl'
  fi
}

# install_kubernetes REPOSITORY VERSION PACKAGE...: installs packages at that version, and has apt hold them.
install_kubernetes() {
  local names=("${@:3}")
  kubernetes_source "$1" "$2"
  if [[ $FAMILY == debian ]]; then
    install_packages "${names[@]/%/=$2-*}"
    hold_packages "${names[@]}"
  else
    install_packages "${names[@]/%/-$2}"
  fi
}
