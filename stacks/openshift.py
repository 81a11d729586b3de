"""The `openshift` program: an OpenShift or OKD cluster, and the add-ons that its config turns on."""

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
    """The `data_foundation` section: the component's settings, and the pool that it runs on."""

    pool: Name | None = None
    """The name of the worker pool that runs Ceph, which needs three or more nodes. The default is the stack's
    only pool.
    """


class OpenShiftStack(cluster.WithKubernetes):
    """The config of the `openshift` program."""

    openshift: OpenShiftSettings
    """The settings of the OpenShift distribution. The `openshift` program requires them."""
    registry: Feature[RegistrySettings] = None
    """Turns on OpenShift's image registry, with a claim on `nfs` or else on `data_foundation`. Give `true`
    for the defaults.
    """
    cluster_certificates: Feature[ClusterCertificateSettings] = None
    """Gets certificates for OpenShift's routes and API with certbot on the bastion, and delivers each renewal
    to the cluster. Give `true` for the defaults.
    """
    data_foundation: Feature[Ceph] = None
    """Installs OpenShift Data Foundation, which is Ceph storage, on one worker pool. Give `true` for the
    defaults.
    """
    virtualization: Feature[OperatorSettings] = None
    """Installs OpenShift Virtualization, which needs `data_foundation` or `nfs` for storage. Give `true` for
    the defaults.
    """

    @property
    def ceph_pool(self) -> str:
        """The name of the pool for Data Foundation: its `pool` setting, or else the only pool.

        With no setting and several pools or none, the result is not a pool's name, and validation refuses it.
        """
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
