"""Kubernetes, set up by kubeadm on containerd."""

from rackwright.kubeadm.distribution import Kubeadm

__all__ = ["Kubeadm"]
