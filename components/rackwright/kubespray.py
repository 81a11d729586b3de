"""Kubernetes, set up by Kubespray: from this machine, or through AWX."""

from rackwright.distributions.kubespray.distribution import Kubespray

__all__ = ["Kubespray"]
