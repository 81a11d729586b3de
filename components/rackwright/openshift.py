"""The `OpenShift` distribution (a user-provisioned install of OpenShift or OKD), and its add-ons."""

from rackwright.addons.openshift.certificates import ClusterCertificates
from rackwright.addons.openshift.operators import DataFoundation, Virtualization
from rackwright.addons.openshift.registry import ImageRegistry
from rackwright.distributions.openshift.distribution import OpenShift

__all__ = ["ClusterCertificates", "DataFoundation", "ImageRegistry", "OpenShift", "Virtualization"]
