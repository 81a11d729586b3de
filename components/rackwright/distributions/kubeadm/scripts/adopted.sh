#!/bin/bash
# Functions that run on a node of an adopted cluster. They need member.sh.

# Succeeds if the host was a running node when it was claimed, and has yet to be recognised as a member.
awaits_adoption() { [[ -e /var/lib/rackwright/adopted && $(membership) == none ]]; }

cluster_ca() { sha256sum </etc/kubernetes/pki/ca.crt; }
has_address() { [[ $(ip -o -4 address show to "$1") ]]; }

# note_adopted APPLIED: marks the node as joined, with these settings and the version that it really runs.
note_adopted() {
  note_applied "$1 version=$(kubelet --version | sed 's/.* v//')"
  echo joined >/var/lib/rackwright/kubeadm
}

# reset_on_release ID: has the host reset when it is released, if it is this machine and has been a member.
reset_on_release() {
  [[ $(cat /etc/rackwright/id 2>/dev/null) != "$1" || $(membership) == none ]] || rm -f /etc/rackwright/release.d/00-adopted
}

# Kubespray installs plain programs and a unit of its own, which would hide those of the packages.
needs_packages() {
  [[ -e /var/lib/rackwright/moving-to-packages ]] ||
    [[ -e /var/lib/rackwright/adopted && (-e /usr/local/bin/kubelet || -e /etc/systemd/system/kubelet.service) ]]
}
retire_unpackaged() {
  local file
  for file in /usr/local/bin/{kubeadm,kubectl,kubelet} /etc/systemd/system/kubelet.service; do
    [[ ! -e $file ]] || mv "$file" "$file.before-rackwright" || return
  done
  rm -f /etc/systemd/system/*.wants/kubelet.service
  systemctl daemon-reload
}

# use_packages REPOSITORY NODE ADDRESS FLAGS: moves a drained node that has no packages to those of the
# version that it runs, with the cluster's settings for the kubelet. It needs packages.sh and applied.sh.
use_packages() {
  local unfinished=/var/lib/rackwright/moving-to-packages
  [[ -e $unfinished ]] || kubelet --version | sed 's/.* v//' >$unfinished
  install_kubernetes "$1" "$(<$unfinished)" kubeadm kubelet kubectl
  retire_unpackaged
  hash -r
  echo "KUBELET_KUBEADM_ARGS=\"--hostname-override=$2 --node-ip=$3\"" >/var/lib/kubelet/kubeadm-flags.env
  apply_kubelet "$4"
  systemctl enable kubelet
  restart_kubelet
  rm $unfinished
}

# Takes the configuration of every CNI but Rackwright's out of use.
set_other_cni_aside() {
  local file
  for file in /etc/cni/net.d/*.{conf,conflist,json}; do
    [[ ! -e $file || $file == */10-rackwright.conflist ]] || mv "$file" "$file.before-rackwright"
  done
}
