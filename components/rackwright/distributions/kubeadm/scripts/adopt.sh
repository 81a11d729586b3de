#!/bin/bash
# Prepares a host of an adopted cluster. It comes before install.sh, and marks a node that already runs, so
# that install.sh and containerd.sh leave its software as it is.

# Runs first when the host is released, unless its node has left the cluster. It cancels the scripts that
# would stop the node or take away what it needs.
let_go() {
  local proxy=/etc/containerd/proxy.env drop_in=/etc/systemd/system/containerd.service.d/rackwright.conf
  [[ -e /etc/kubernetes/kubelet.conf ]] || return 0
  if [[ -e /etc/rackwright/proxy.env && -e $drop_in ]]; then
    cp -p /etc/rackwright/proxy.env $proxy && sed -i "s,/etc/rackwright/proxy.env,$proxy," $drop_in || return
    systemctl daemon-reload
  fi
  rm -f /etc/rackwright/release.d/{20-approver,40-kubeadm,41-unpackaged,42-cni,45-security,45-site,50-containerd}
}
on_release 00-adopted let_go

if $MAY_ADOPT && [[ -e /etc/kubernetes/kubelet.conf && $(membership) == none ]]; then
  put /var/lib/rackwright/adopted "$CONTAINERD_SETTINGS"
  on_release 41-unpackaged retire_unpackaged
  on_release 42-cni set_other_cni_aside
  # Otherwise `updates` would upgrade Kubernetes behind kubeadm's back.
  for name in kubeadm kubelet kubectl; do [[ $FAMILY != debian ]] || ! installed $name || hold_packages $name; done
fi
