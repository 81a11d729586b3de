"""Components that run on a cluster of `Kubeadm` or `Kubespray`."""
