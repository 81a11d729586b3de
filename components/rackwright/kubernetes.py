"""The add-ons for a cluster of `Kubeadm` or `Kubespray`."""

from rackwright.addons.kubernetes.helm_release import HelmRelease
from rackwright.addons.kubernetes.ingress import Ingress
from rackwright.addons.kubernetes.metrics_server import MetricsServer
from rackwright.addons.kubernetes.objects import Manifests

__all__ = ["HelmRelease", "Ingress", "Manifests", "MetricsServer"]
