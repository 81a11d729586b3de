"""What all programs with a cluster share: the settings and components of a control plane and its pools."""

import pulumi
from pydantic import Field

from rackwright import ControlPlane, NfsStorage, WorkerPool
from rackwright.cluster.settings import ControlPlaneSettings
from rackwright.config.types import Feature, Keyed, Name
from rackwright.distributions.base import Distribution
from rackwright.nfs_storage import NfsSettings
from rackwright.worker_pool import PoolSettings
from stacks import config
from stacks.services import Services, WithServices


class WithCluster(WithServices):
    """The config of a program that builds a cluster."""

    control_plane: ControlPlaneSettings
    """The cluster's control nodes and API endpoint. The component is named `control`."""
    pools: Keyed[Name, PoolSettings] = Field(default_factory=dict)
    """The cluster's worker pools, by name."""

    def _count_nodes(self) -> int:
        groups = self.control_plane, *self.pools.values()
        return super()._count_nodes() + sum(group.planned_count for group in groups)


class WithKubernetes(WithCluster):
    """The config of a program that builds any distribution of Kubernetes."""

    nfs: Feature[NfsSettings] = None
    """Adds a StorageClass backed by NFS to a Kubernetes or OpenShift cluster. Give `true` for the
    defaults.
    """


def declare_nfs(stack: WithKubernetes, control: ControlPlane) -> NfsStorage | None:
    """Declare the NFS storage and export its clients, if the config has `nfs`."""
    if not stack.nfs:
        return None
    nfs = NfsStorage("nfs", control_plane=control, **config.arguments(stack.nfs))
    pulumi.export("nfs_clients", nfs.clients)
    return nfs


def declare(
    stack: WithCluster, services: Services, distribution: Distribution
) -> tuple[ControlPlane, list[WorkerPool]]:
    """Declare the control plane and the pools, register them with `services`, and export their addresses."""
    control = ControlPlane(
        "control",
        cloud=services.cloud,
        bastion=services.bastion,
        dns=services.zone_of("control"),
        distribution=distribution,
        **config.arguments(stack.control_plane),
    )
    pools = {
        name: WorkerPool(name, control_plane=control, dns=services.zone_of(name), **config.arguments(each))
        for name, each in stack.pools.items()
    }
    services.add("control", control)
    for name, pool in pools.items():
        services.add(name, pool)
    pulumi.export("endpoint", control.address)
    pulumi.export("control_nodes", control.nodes)
    pulumi.export("pools", {name: pool.nodes for name, pool in pools.items()})
    return control, list(pools.values())
