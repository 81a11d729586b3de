"""Kubernetes, set up by Kubespray."""
