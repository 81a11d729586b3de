"""The classes that you need to write a distribution of your own. CONTRIBUTING.md explains how."""

from rackwright.clouds.needs import Flow, Listener, Needs, PodNetwork
from rackwright.distributions.base import BootstrapResult, Cluster, Distribution, Provisioner
from rackwright.nodes.group import Group

# Their names in release 0.2.0.
Formation = Provisioner
Founding = BootstrapResult

__all__ = [
    "BootstrapResult",
    "Cluster",
    "Distribution",
    "Flow",
    "Formation",
    "Founding",
    "Group",
    "Listener",
    "Needs",
    "PodNetwork",
    "Provisioner",
]
