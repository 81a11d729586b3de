"""The `Kubespray` distribution: Kubernetes, set up by Kubespray from the Pulumi machine or through AWX."""

from rackwright.distributions.kubespray.distribution import Kubespray

__all__ = ["Kubespray"]
