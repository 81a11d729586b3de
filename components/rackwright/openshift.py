"""OpenShift and OKD, as a user-provisioned install, and the components that can be added to one."""

from rackwright.addons.openshift.certificates import ClusterCertificates
from rackwright.addons.openshift.operators import DataFoundation, Virtualization
from rackwright.addons.openshift.registry import ImageRegistry
from rackwright.distributions.openshift.distribution import OpenShift

__all__ = ["ClusterCertificates", "DataFoundation", "ImageRegistry", "OpenShift", "Virtualization"]
