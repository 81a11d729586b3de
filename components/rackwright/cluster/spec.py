"""What the user has asked of a cluster, checked against what its cloud and its distribution can do."""

from collections.abc import Sequence

from pulumi import Input, Output, Resource

from rackwright.clouds.base import Cloud
from rackwright.cluster.endpoints.base import EndpointSettings
from rackwright.cluster.settings import ControlPlaneSettings
from rackwright.config import ConfigError, Problem, parse, refuse
from rackwright.config.types import overlap
from rackwright.distributions.base import Distribution
from rackwright.model.traffic import CONTROL
from rackwright.nodes.bastion_host import BastionHost
from rackwright.nodes.ssh_route import JumpHost


class ClusterSpec:
    """The arguments of a `ControlPlane`, with their defaults filled in. It refuses those that do not fit."""

    def __init__(
        self,
        name: str,
        component: Resource,
        cloud: Cloud,
        distribution: Distribution,
        bastion: BastionHost | JumpHost | None,
        settings: ControlPlaneSettings,
    ) -> None:
        self.name = name
        self.full_name = f"{cloud.name}-{name}"
        self.component = component
        self.cloud = cloud
        self.distribution = distribution
        self.distribution_name = type(distribution).__name__
        self.settings = settings
        self.jump = bastion
        """The machine through which steps reach the nodes, whether Rackwright manages it or not."""
        self.bastion = None if isinstance(bastion, JumpHost) else bastion
        """The `Bastion` that Rackwright manages.

        It is None if there is a `JumpHost`, or nothing in between.
        """
        self.needs = distribution.needs_of(cloud.name, self.full_name)
        self.endpoint = self._endpoint_settings()
        self.allow_from: Sequence[Input[str]] = settings.allow_from or (
            self.bastion.allow_from if self.bastion else ()
        )

        if problems := self._mismatches():
            raise ConfigError(problems)
        for node_cidr in cloud.node_ranges():
            Output.from_input(node_cidr).apply(self._refuse_overlap)

    @property
    def control_plane_groups(self) -> dict[str, tuple[str, ControlPlaneSettings]]:
        """By role, the name and settings of the control nodes and of extra roles, such as bootstrap."""
        groups = {CONTROL: (self.name, self.settings)}
        for role, count in self.needs.extra_roles.items():
            update: dict[str, object] = {"count": count, "nodes": None, "replace": {}, "volumes": {}}
            groups[role] = f"{self.name}-{role}", self.settings.model_copy(update=update)
        return groups

    def _endpoint_settings(self) -> EndpointSettings:
        """Return the user's endpoint settings, with the distribution's kind if the user names none."""
        given = self.settings.endpoint
        if "kind" in given.model_fields_set or given.kind == self.needs.endpoint:
            return given
        return parse(
            EndpointSettings, given.chosen() | {"kind": self.needs.endpoint}, f"{self.name}.endpoint"
        )

    def _mismatches(self) -> list[Problem]:
        """Return every way in which the cloud, the distribution, the bastion and the settings conflict."""
        cloud, needs, bastion, distribution = self.cloud, self.needs, self.bastion, self.distribution_name
        checks = [
            (
                not set(needs.boots) & set(cloud.boots),
                "distribution",
                f"{distribution} boots machines with {needs.boots[0].__name__}, which {cloud.kind} cannot do",
            ),
            (
                needs.bastion and bastion is None,
                "bastion",
                f"the machines of {distribution} boot from a Bastion. Add one",
            ),
            (
                needs.cloud_api not in (None, cloud.api),
                "distribution",
                f"these {distribution} settings need an {needs.cloud_api} cloud, not {cloud.kind}",
            ),
            (
                not self.allow_from,
                "allow_from",
                "there is no Bastion, so list the CIDRs that may reach the cluster",
            ),
            (
                bastion is not None and bastion.cloud is not cloud,
                "bastion",
                "it is on another cloud. Pass it as a JumpHost",
            ),
            (
                self.endpoint.kind == "bastion" and bastion is None,
                "endpoint",
                "HAProxy needs a Bastion to run on. Add one, or use another kind",
            ),
        ]
        return [Problem(f"{self.name}.{path}", message) for wrong, path, message in checks if wrong]

    def _refuse_overlap(self, nodes: str) -> None:
        """Refuse a CIDR of the distribution, such as the pods', that overlaps this CIDR of the nodes."""
        for inner in *self.needs.inner_ranges, *self.needs.enclosed_ranges:
            if overlap(inner, nodes):
                refuse(
                    f"{self.name}.distribution",
                    f"its CIDR {inner} overlaps the nodes' {nodes}. Move one of them",
                )
