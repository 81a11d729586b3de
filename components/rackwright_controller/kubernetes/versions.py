"""What both the library and the controller know about Kubernetes' versions."""

OLDEST_MINOR = 31
"""The first minor release whose kubeadm reads kubeadm.k8s.io/v1beta4."""
