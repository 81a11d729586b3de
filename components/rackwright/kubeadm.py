"""The `Kubeadm` distribution: Kubernetes on containerd, set up by kubeadm."""

from rackwright.distributions.kubeadm.distribution import Kubeadm

__all__ = ["Kubeadm"]
