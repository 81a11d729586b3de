"""The `kubernetes` program: a cluster that kubeadm sets up."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi

from rackwright import cluster_api
from rackwright.config import Model, parse
from rackwright.config.model import spelling
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.kubeadm import Kubeadm
from stacks import addons, cluster, config
from stacks.environment import checked
from stacks.services import Services


class ClusterApiFiles(Model):
    """The paths of the two files of cluster-api-provider-openstack."""

    cluster: Path
    """The path of the `cluster.yaml` file."""
    machines: Path
    """The path of the `machines.yaml` file."""


class Kubernetes(addons.WithAddons):
    """The config of the `kubernetes` program."""

    cluster_api: ClusterApiFiles | None = None
    """Files of cluster-api-provider-openstack from which the `kubernetes` program takes its config. The
    stack's own keys override them.
    """
    kubeadm: KubeadmSettings = KubeadmSettings()
    """The settings of the Kubeadm distribution, for the `kubernetes` program."""


def _with_files(settings: Mapping[str, Any]) -> Any:
    """Return the config merged over what the files in `cluster_api` say, if it has that key."""
    for key, value in settings.items():
        if spelling(key) == "clusterapi" and value:
            files = parse(ClusterApiFiles, value, config.root() + key)
            return config.overlay(cluster_api.load(files.cluster, files.machines), settings)
    return settings


def run(settings: Mapping[str, Any]) -> None:
    stack = checked(Kubernetes, _with_files(settings))
    services = Services(stack)
    control, pools = cluster.declare(stack, services, Kubeadm(**config.arguments(stack.kubeadm)))
    addons.declare(stack, services, control, pools)
    services.finish()
    pulumi.export("kubeconfig", control.kubeconfig)
