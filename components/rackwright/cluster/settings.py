"""The settings of a control plane."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pulumi import Input
from pydantic import Field, field_validator, model_validator

from rackwright.cluster.endpoints.base import EndpointSettings
from rackwright.cluster.forcing import Force
from rackwright.config.types import Cidr, Deferred, Line, Many
from rackwright.model.node_plan import AntiAffinity
from rackwright.nodes.membership import MemberArgs, MemberSettings
from rackwright.services.backup import Backup, Snapshot


class ControlPlaneSettings(MemberSettings):
    """The settings of a `ControlPlane`, which adds those of the whole cluster to those of its nodes."""

    anti_affinity: AntiAffinity = "soft"
    """Whether OpenStack puts the control nodes on different hypervisors.

    `hard` requires that, and `soft` prefers it.
    """
    endpoint: EndpointSettings = EndpointSettings()
    """The stable address of the cluster's API, as the name of a kind or as a mapping of settings.

    It cannot be changed once the cluster exists.
    """
    allow_from: Many[Deferred[Cidr]] = ()
    """The CIDRs that may reach the endpoint and, if there is no bastion or jump host, the nodes' SSH port.

    The default is the bastion's `allow_from`, and without a `Bastion` it is required.
    """
    run_workloads: bool = False
    """Whether ordinary pods or swarm services may run on the control nodes."""
    dns_name: Line | None = None
    """The name of the endpoint's record in the control plane's DNS zone. The default is `api`."""
    backup: Backup | None = None
    """Where and when to store snapshots of the cluster. By default, none are scheduled."""
    restore: Snapshot | None = None
    """The snapshot to bootstrap the cluster from: `latest`, or a snapshot's id.

    It needs `backup`. To restore over existing control nodes, also raise `generation`.
    """
    force: Force = Field(default_factory=dict)
    """The guards to override, by the name of any node of the cluster, as in `general-2: [volumes]`.

    When a guard refuses to remove a node, its error names the entry to add.
    """

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if self.max_unavailable > 1:
            raise ValueError("Leave out max_unavailable: control nodes go one at a time")
        if self.restore and not self.backup:
            raise ValueError("Give backup too, which says where to restore from")
        return self

    @field_validator("count", "nodes")
    @classmethod
    def _holds_quorum(cls, value: Any) -> Any:
        size = value if isinstance(value, int) else len(value)
        if size not in (1, 3, 5):
            reason = (
                ": an even number survives no more failures than one fewer" if size and size % 2 == 0 else ""
            )
            raise ValueError(f"Use 1, 3 or 5 control nodes, not {size}{reason}")
        return value


class ControlPlaneArgs(MemberArgs, total=False):
    """The fields of `ControlPlaneSettings`, typed as keyword arguments of `ControlPlane`."""

    endpoint: str | EndpointSettings | Mapping[str, Any]
    allow_from: Sequence[Input[str]]
    run_workloads: bool
    dns_name: str
    backup: Backup | Mapping[str, Any]
    restore: str
    force: Mapping[str, str | Sequence[str]]
