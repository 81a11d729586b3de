"""Reads a kubeadm cluster that others have built, and takes it over."""
