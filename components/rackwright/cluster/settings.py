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
    anti_affinity: AntiAffinity = "soft"
    """Whether nodes go on different hypervisors."""
    endpoint: EndpointSettings = EndpointSettings()
    """The stable address of the API."""
    allow_from: Many[Deferred[Cidr]] = ()
    """Who may reach the endpoint, and without a jump host SSH too. By default as the bastion."""
    run_workloads: bool = False
    """Whether pods and services may run on these nodes."""
    dns_name: Line | None = None
    """The endpoint's name in the zone `dns`. By default `api`."""
    backup: Backup | None = None
    restore: Snapshot | None = None
    """Founds the cluster anew, from this snapshot."""
    force: Force = Field(default_factory=dict)
    """For any node of the cluster, the guards that may not stop its removal. A refusal names them."""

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
    endpoint: str | EndpointSettings | Mapping[str, Any]
    allow_from: Sequence[Input[str]]
    run_workloads: bool
    dns_name: str
    backup: Backup | Mapping[str, Any]
    restore: str
    force: Mapping[str, str | Sequence[str]]
