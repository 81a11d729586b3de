"""The `swarm` program: a Docker swarm, and the containers and stacks that run on it."""

from collections.abc import Mapping
from typing import Any

import pulumi

from rackwright.addons.swarm.workloads import WorkloadSettings
from rackwright.distributions.swarm.settings import SwarmSettings
from rackwright.swarm import Swarm, Workloads
from stacks import cluster, config
from stacks.environment import checked
from stacks.services import Services

_WORKLOADS = "workloads"


class DockerSwarm(cluster.WithCluster):
    """The config of the `swarm` program."""

    swarm: SwarmSettings = SwarmSettings()
    """The settings of the Docker Swarm distribution, for the `swarm` program."""
    workloads: WorkloadSettings = WorkloadSettings()
    """The containers and compose stacks that the `swarm` program runs on the swarm."""


def run(settings: Mapping[str, Any]) -> None:
    stack = checked(DockerSwarm, settings)
    services = Services(stack)
    control, pools = cluster.declare(stack, services, Swarm(**config.arguments(stack.swarm)))
    workloads = Workloads(
        _WORKLOADS,
        control_plane=control,
        pools=pools,
        dns=services.zone_of(_WORKLOADS),
        **config.arguments(stack.workloads),
    )
    services.finish(hostless=[_WORKLOADS])

    pulumi.export("status", workloads.status)
    pulumi.export("containers", workloads.containers)
    if control.credentials is not None:
        pulumi.export("docker_certificates", control.credentials)
