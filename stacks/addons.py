"""The add-ons of the programs `kubernetes` and `kubespray`."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Self

import pulumi
from pulumi import Resource, ResourceOptions
from pydantic import Field, model_validator

from rackwright import ControlPlane, WorkerPool
from rackwright.addons.kubernetes.helm_release import HelmReleaseSettings
from rackwright.addons.kubernetes.ingress import IngressSettings
from rackwright.addons.kubernetes.metrics_server import MetricsServerSettings
from rackwright.addons.kubernetes.objects import ManifestsSettings
from rackwright.config import Model
from rackwright.config.types import Feature, Keyed, Many, Name
from rackwright.kubernetes import HelmRelease, Ingress, Manifests, MetricsServer
from rackwright.model.node_plan import refuse_repeats
from stacks import cluster, config
from stacks.services import Services


class Ordered(Model):
    """The setting with which an add-on waits for others."""

    after: Many[Name] = ()
    """The names of the Helm releases and manifests that must be ready first. All wait for `ingress` and
    `nfs`.
    """


class Chart(HelmReleaseSettings, Ordered):
    """One section under `helm`: the component's settings, and what it waits for."""


class Objects(ManifestsSettings, Ordered):
    """One section under `manifests`: the component's settings, and what it waits for."""


class Gateway(IngressSettings):
    """The `ingress` section: the component's settings, and the pool that it runs on."""

    pool: Name | None = None
    """The name of the pool that runs Traefik. It is required if the stack has several."""


class WithAddons(cluster.WithKubernetes):
    """The config of a program whose cluster takes add-ons."""

    metrics_server: Feature[MetricsServerSettings] = None
    """Installs metrics-server. Give `true` for the defaults."""
    ingress: Feature[Gateway] = None
    """Serves the cluster's apps over HTTPS. The component is named `ingress`."""
    helm: Keyed[Name, Chart] = Field(default_factory=dict)
    """The Helm releases to install, by name."""
    manifests: Keyed[Name, Objects] = Field(default_factory=dict)
    """The sets of Kubernetes objects to install, by name."""

    def addons_in_order(self) -> dict[str, Chart | Objects]:
        """Return the Helm releases and manifests, each after those that it waits for."""
        addons: Mapping[str, Chart | Objects] = {**self.helm, **self.manifests}
        order = TopologicalSorter({name: each.after for name, each in addons.items()}).static_order()
        return {name: addons[name] for name in order}

    @model_validator(mode="after")
    def _addons_fit(self) -> Self:
        built_in = {"ingress": self.ingress, "metrics-server": self.metrics_server}
        refuse_repeats([*self.helm, *self.manifests, *(name for name, given in built_in.items() if given)])
        try:
            self.addons_in_order()
        except CycleError as error:
            raise ValueError(f"These add-ons wait for each other: {', '.join(error.args[1][1:])}") from None
        except KeyError as error:
            raise ValueError(f"after names {error.args[0]}, which is not in helm or manifests") from None
        if self.ingress and not (
            self.ingress.pool in self.pools if self.ingress.pool else len(self.pools) == 1
        ):
            raise ValueError(
                f"Set ingress.pool to one of the stack's pools: {', '.join(self.pools) or 'add one'}"
            )
        return self


def declare(
    stack: WithAddons, services: Services, control: ControlPlane, pools: Sequence[WorkerPool]
) -> None:
    """Declare the NFS storage and the add-ons, and export the ingress's address."""
    first: list[Resource] = [*nfs.ready] if (nfs := cluster.declare_nfs(stack, control)) else []
    if stack.metrics_server:
        MetricsServer("metrics-server", control_plane=control, **config.arguments(stack.metrics_server))
    if stack.ingress:
        pool = next(each for each in pools if stack.ingress.pool in (None, each.group.name))
        arguments = config.arguments(stack.ingress, IngressSettings)
        ingress = Ingress("ingress", control_plane=control, pool=pool, dns=services.zones, **arguments)
        first.append(ingress)
        pulumi.export("ingress_address", ingress.address)
        if ingress.ca_certificate is not None:
            pulumi.export("ingress_ca_certificate", ingress.ca_certificate)
    declared: dict[str, Resource] = {}
    for name, addon in stack.addons_in_order().items():
        options = ResourceOptions(depends_on=[*first, *(declared[each] for each in addon.after)])
        kind, model = (
            (HelmRelease, HelmReleaseSettings) if isinstance(addon, Chart) else (Manifests, ManifestsSettings)
        )
        declared[name] = kind(name, control_plane=control, opts=options, **config.arguments(addon, model))
