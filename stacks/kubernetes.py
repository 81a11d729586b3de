"""A kubeadm cluster."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi
from pydantic import Field

from rackwright import ControlPlane, WorkerPool, cluster_api
from rackwright.config import Model, parse
from rackwright.config.model import spelling
from rackwright.config.types import Name
from rackwright.control_plane import ControlPlaneSettings
from rackwright.kubeadm import Kubeadm
from rackwright.kubeadm.settings import KubeadmSettings
from rackwright.worker_pool import PoolSettings
from stacks import config
from stacks.environment import checked
from stacks.services import Services, WithServices


class ClusterApiFiles(Model):
    cluster: Path
    machines: Path


class Kubernetes(WithServices):
    cluster_api: ClusterApiFiles | None = None
    kubeadm: KubeadmSettings = KubeadmSettings()
    control_plane: ControlPlaneSettings
    pools: dict[Name, PoolSettings] = Field(default_factory=dict)


def _with_files(settings: Mapping[str, Any]) -> Any:
    for key, value in settings.items():
        if spelling(key) == "clusterapi" and value:
            files = parse(ClusterApiFiles, value, config.root() + key)
            return config.overlay(cluster_api.load(files.cluster, files.machines), settings)
    return settings


def run(settings: Mapping[str, Any]) -> None:
    stack = checked(Kubernetes, _with_files(settings))
    services = Services(stack)
    control = ControlPlane(
        "control",
        cloud=services.cloud,
        bastion=services.bastion,
        dns=services.zone_of("control"),
        distribution=Kubeadm(**config.arguments(stack.kubeadm)),
        **config.arguments(stack.control_plane),
    )
    pools = {
        name: WorkerPool(name, control_plane=control, dns=services.zone_of(name), **config.arguments(each))
        for name, each in stack.pools.items()
    }
    services.add("control", control)
    for name, pool in pools.items():
        services.add(name, pool)
    services.finish()

    pulumi.export("kubeconfig", control.kubeconfig)
    pulumi.export("endpoint", control.address)
    pulumi.export("control_nodes", control.nodes)
    pulumi.export("pools", {name: pool.nodes for name, pool in pools.items()})
