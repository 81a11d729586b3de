"""Kubernetes, set up by kubeadm on containerd."""
