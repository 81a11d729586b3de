"""An OpenShift or OKD cluster, and the components that are turned on for it."""

from collections.abc import Mapping
from typing import Any, Self

import pulumi
from pydantic import model_validator

from rackwright.addons.openshift.certificates import ClusterCertificateSettings
from rackwright.addons.openshift.operators import DataFoundationSettings, OperatorSettings
from rackwright.addons.openshift.registry import RegistrySettings
from rackwright.config.types import Feature, Name
from rackwright.distributions.openshift.settings import OpenShiftSettings
from rackwright.openshift import ClusterCertificates, DataFoundation, ImageRegistry, OpenShift, Virtualization
from stacks import cluster, config
from stacks.environment import checked
from stacks.services import Services


class Ceph(DataFoundationSettings):
    pool: Name | None = None
    """By default the only one."""


class OpenShiftStack(cluster.WithKubernetes):
    openshift: OpenShiftSettings
    registry: Feature[RegistrySettings] = None
    cluster_certificates: Feature[ClusterCertificateSettings] = None
    data_foundation: Feature[Ceph] = None
    virtualization: Feature[OperatorSettings] = None

    @property
    def ceph_pool(self) -> str:
        return (self.data_foundation and self.data_foundation.pool) or ", ".join(self.pools)

    @model_validator(mode="after")
    def _has_storage(self) -> Self:
        if (self.registry or self.virtualization) and not (self.nfs or self.data_foundation):
            raise ValueError("registry and virtualization need storage. Add nfs or data_foundation")
        if self.data_foundation and self.ceph_pool not in self.pools:
            raise ValueError("data_foundation needs a pool of three workers or more. Name it in its pool")
        return self


def run(settings: Mapping[str, Any]) -> None:
    stack = checked(OpenShiftStack, settings)
    services = Services(stack)
    services.put_in_zone("control", stack.openshift.domain)
    control, pools = cluster.declare(stack, services, OpenShift(**config.arguments(stack.openshift)))
    nfs, ceph = cluster.declare_nfs(stack, control), None
    if stack.data_foundation:
        pool = next(each for each in pools if each.group.name == stack.ceph_pool)
        arguments = config.arguments(stack.data_foundation, DataFoundationSettings)
        ceph = DataFoundation("data-foundation", control_plane=control, pool=pool, **arguments)
    if stack.registry and (storage := nfs or ceph):
        ImageRegistry("registry", control_plane=control, storage=storage, **config.arguments(stack.registry))
    if stack.virtualization and (storage := ceph or nfs):
        Virtualization(
            "virtualization", control_plane=control, storage=storage, **config.arguments(stack.virtualization)
        )
    if stack.cluster_certificates:
        arguments = config.arguments(stack.cluster_certificates)
        certificates = ClusterCertificates("cluster", control_plane=control, dns=services.zones, **arguments)
        if certificates.ca_certificate is not None:
            pulumi.export("cluster_ca_certificate", certificates.ca_certificate)
    services.finish()
    pulumi.export("kubeconfig", control.kubeconfig)
    pulumi.export("dns_records", control.dns_records)
    for name, value in control.details.items():
        pulumi.export(name, value)
