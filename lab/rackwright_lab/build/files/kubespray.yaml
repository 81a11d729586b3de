# The variables with which Kubespray finds its downloads in the lab, and runs on the lab's hosts.
dl_k8s_io_url: http://198.51.100.1
github_url: http://198.51.100.1
etcd_image_repo: registry.k8s.io/coreos/etcd
flannel_image_repo: registry.k8s.io/flannel-io/flannel
flannel_init_image_repo: registry.k8s.io/flannel-io/flannel-cni-plugin

# These only name the downloads. The programs in them are the lab's, whose patch releases may differ.
cni_version: 1.3.0
containerd_version: 2.1.7
crictl_version: 1.37.0
etcd_version: 3.5.29
flannel_cni_version: 1.7.1-flannel1
flannel_version: 0.28.11
nerdctl_version: 2.2.2
runc_version: 1.1.15

# The lab builds its own files, so it serves a checksum beside each.
cni_binary_checksum: "sha256:{{ cni_download_url }}.sha256"
containerd_archive_checksum: "sha256:{{ containerd_download_url }}.sha256"
crictl_binary_checksum: "sha256:{{ crictl_download_url }}.sha256"
etcd_binary_checksum: "sha256:{{ etcd_download_url }}.sha256"
kubeadm_binary_checksum: "sha256:{{ kubeadm_download_url }}.sha256"
kubectl_binary_checksum: "sha256:{{ kubectl_download_url }}.sha256"
kubelet_binary_checksum: "sha256:{{ kubelet_download_url }}.sha256"
nerdctl_archive_checksum: "sha256:{{ nerdctl_download_url }}.sha256"
runc_binary_checksum: "sha256:{{ runc_download_url }}.sha256"

# The lab has no nerdctl, and no images of Calico or of the add-ons for DNS.
image_command_tool: crictl
kube_network_plugin: flannel
enable_dns_autoscaler: false
enable_nodelocaldns: false

# A lab host shares its machine's kernel, which may lack IPVS and cgroup v2.
kube_proxy_mode: iptables
kubelet_fail_cgroup_v1: false
kubeadm_ignore_preflight_errors: [SystemVerification]
# It also has to start runc through the lab's wrapper, and may be unable to raise limits as cri-base.json does.
runc_bin_dir: /usr/bin
containerd_runc_runtime:
  name: runc
  type: io.containerd.runc.v2
  options: {SystemdCgroup: "true", BinaryName: /usr/local/sbin/runc}
