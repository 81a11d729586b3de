"""OpenShift and OKD, as a user-provisioned install, and the components that can be added to one."""

from rackwright.openshift.certificates import ClusterCertificates
from rackwright.openshift.distribution import OpenShift
from rackwright.openshift.operators import DataFoundation, Virtualization
from rackwright.openshift.registry import ImageRegistry

__all__ = ["ClusterCertificates", "DataFoundation", "ImageRegistry", "OpenShift", "Virtualization"]
