"""Bootstrapping and upgrading a kubeadm cluster, and joining and removing its nodes."""
