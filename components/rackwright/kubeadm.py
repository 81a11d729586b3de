"""Kubernetes, set up by kubeadm on containerd."""

from rackwright.distributions.kubeadm.distribution import Kubeadm

__all__ = ["Kubeadm"]
