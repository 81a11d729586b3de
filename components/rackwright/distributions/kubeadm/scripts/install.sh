#!/bin/bash
# Installs containerd and Kubernetes, and sets the kernel up for them.
[[ ! -e /etc/kubernetes/kubelet.conf || $(membership) != none || -e /var/lib/rackwright/adopted ]] ||
  fail 'it is a node of another Kubernetes cluster' \
    'Take it out of this config, which gives it back. Or take it out of that cluster, and run kubeadm reset on it'
minor=${VERSION#*.} minor=${minor%.*}
if ((minor >= 35)) && ! $ALLOWS_CGROUP_V1 && [[ ! -e /etc/kubernetes/kubelet.conf && ! -e /sys/fs/cgroup/cgroup.controllers ]]; then
  fail "it uses cgroup v1, which Kubernetes refuses from 1.35 on" \
    'Use a newer image, or boot it with systemd.unified_cgroup_hierarchy=1'
fi
mkdir -p /var/lib/rackwright /var/log/rackwright

# Runs when the host is released. It resets kubeadm, and removes the node's files, links and iptables rules.
reset_node() {
  # Without admin.conf, kubeadm does not contact the API, which may be going away too.
  rm -f /etc/kubernetes/admin.conf
  # Cilium's plugin hangs once its agent has been stopped. Any plugin lets a pod's network namespace be deleted.
  [[ ! -e /etc/cni/net.d/05-cilium.conflist ]] ||
    echo '{"cniVersion": "0.3.1", "name": "reset", "plugins": [{"type": "loopback"}]}' >/etc/cni/net.d/00-rackwright.conflist
  ! command -v kubeadm || kubeadm reset --force --cri-socket unix:///run/containerd/containerd.sock || return
  systemctl disable --now kubelet
  rm -f /etc/cni/net.d/{{00,10}-rackwright,05-cilium}.conflist /var/lib/rackwright/kubeadm{,.yaml} /etc/{sysctl,modules-load}.d/*rackwright*
  rm -f /etc/{apt/sources.list.d,apt/keyrings,yum.repos.d}/rackwright-{kubernetes,containerd}.*
  ! command -v apt-mark || apt-mark unhold kubeadm kubelet kubectl
  rm -rf /etc/sysctl.d/99-zzz-override_cilium.conf /sys/fs/bpf/{cilium,tc/globals/cilium_*}
  ! mountpoint -q /run/cilium/cgroupv2 || umount /run/cilium/cgroupv2
  local link
  for link in cni0 flannel.1 cilium_host cilium_vxlan; do ip link delete $link; done
  command -v iptables-save || return 0
  # Save the rules before filtering them. A truncated listing would replace the host's whole firewall.
  local listed
  listed=$(iptables-save) || return
  grep -v -e KUBE- -e FLANNEL- -e CNI- -e CILIUM_ <<<"$listed" | iptables-restore
}
on_release 40-kubeadm reset_node
ensure_packages curl ca-certificates tar
[[ ! -e /var/lib/rackwright/adopted ]] || exit 0

put /etc/modules-load.d/rackwright.conf $'overlay\nbr_netfilter'
if [[ ! -e /proc/sys/net/bridge ]]; then
  ensure_kernel_module br_netfilter
  modprobe -a overlay br_netfilter
fi
put /etc/sysctl.d/90-rackwright.conf $'net.ipv4.ip_forward = 1\nnet.bridge.bridge-nf-call-iptables = 1'
sysctl -q -p /etc/sysctl.d/90-rackwright.conf

# With protectKernelDefaults, the kubelet refuses to start unless someone else has set these.
if $PROTECTS_KERNEL; then
  put /etc/sysctl.d/91-rackwright-kubelet.conf "$(printf '%s\n' vm.{overcommit_memory=1,panic_on_oom=0} \
    kernel.{panic=10,panic_on_oops=1,keys.root_maxkeys=1000000,keys.root_maxbytes=25000000})"
  sysctl -q -p /etc/sysctl.d/91-rackwright-kubelet.conf
fi

wanted=()
kubernetes_source "$KUBERNETES_REPOSITORY" "$VERSION"
if [[ $FAMILY == debian ]]; then
  exact=({kubeadm,kubelet,kubectl}"=$VERSION-*")
else
  exact=({kubeadm,kubelet,kubectl}"-$VERSION")
  if selinuxenabled 2>/dev/null; then
    setenforce 0
    sed -i 's/^SELINUX=enforcing/SELINUX=permissive/' /etc/selinux/config
  fi
fi

if ! command -v containerd >/dev/null; then
  wanted+=("$CONTAINERD_PACKAGE")
  if [[ $CONTAINERD_PACKAGE == containerd ]]; then
    :
  elif [[ $FAMILY == debian ]]; then
    docker=$CONTAINERD_REPOSITORY/$(os_field ID)
    apt_source containerd "$docker/gpg" "$docker $(os_field VERSION_CODENAME) stable"
  else
    rpm_source containerd "$CONTAINERD_REPOSITORY/centos/gpg" "$CONTAINERD_REPOSITORY/centos/\$releasever/\$basearch/stable"
  fi
fi
# A node that has joined keeps its version here. Upgrades are done by applied.sh.
[[ $(membership) == joined || $(kubeadm version -o short 2>/dev/null) == "v$VERSION" ]] || wanted+=("${exact[@]}")
command -v conntrack >/dev/null || [[ ${VERSION%.*} != 1.31 ]] || wanted+=(conntrack)
((${#wanted[@]} == 0)) || install_packages "${wanted[@]}"
[[ $FAMILY != debian ]] || hold_packages kubeadm kubelet kubectl
systemctl enable --no-reload kubelet
if ((minor >= 36)) && [[ $(containerd --version) =~ \ v?1\.[0-9] ]]; then
  say "warning: Kubernetes $VERSION does not support containerd 1. Install containerd 2, as from the package containerd.io"
fi
