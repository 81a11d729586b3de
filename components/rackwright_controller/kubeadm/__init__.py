"""Founding, joining, upgrading and leaving with kubeadm."""
