"""Which nodes a group has. Pure: no resource and no network."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pulumi import Input, Resource
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from rackwright.config import Model, parse, refuse
from rackwright.config.model import spelling
from rackwright.config.types import Deferred, Line, Many, Name, Positive, Text, Word, matching
from rackwright.model.cloud_config import CloudConfig
from rackwright.model.outputs import now_or_later
from rackwright.model.traffic import FirewallRule

MOST_NODES = 2000

Mount = Annotated[Text, matching(r"(/[\w+-][\w.+-]*)+", "Give an absolute path", lambda v: v.rstrip("/"))]


def too_many(nodes: int) -> str:
    return f"This makes {nodes} nodes, and a stack holds at most {MOST_NODES}. Split it"


class Volume(Model):
    size_gb: Positive
    mount: Mount | None = None
    """Where to mount it. It is formatted only if it is empty."""
    type: Line | None = None
    """The cloud's volume type."""
    zone: Line | None = None
    """Its availability zone."""
    delete_with_node: bool = False
    """Otherwise it outlives its node and `destroy`."""


def _options(value: Any, info: ValidationInfo) -> Any:
    """A caller that knows the cloud passes its model as the context, and gets all problems at once."""
    if info.context:
        info.context.model_validate(value)
    return value.chosen() if isinstance(value, Model) else value


class NodeSettings(Model):
    """What one node may have of its own."""

    size: Deferred[Line] | None = None
    """A flavor, a plan, or one of the cloud's `sizes`."""
    image: Deferred[Line] | None = None
    """By default the cloud's."""
    zone: Line | None = None
    """An availability zone, or a hypervisor."""
    cloud_options: Annotated[dict[str, Any], BeforeValidator(_options)] = Field(default_factory=dict)
    """What only this cloud understands. The cloud checks it."""


class MachineSettings(NodeSettings):
    volumes: dict[Name, Volume] = Field(default_factory=dict)
    """Data volumes, by name."""
    cloud_init: Deferred[CloudConfig] | None = None
    """A cloud-config document, merged into ours."""
    rules: Many[FirewallRule] = ()
    """More firewall rules."""
    generation: Positive = 1
    """Raising it replaces the machines."""

    @field_validator("volumes")
    @classmethod
    def _distinct_mounts(cls, volumes: dict[str, Volume]) -> dict[str, Volume]:
        refuse_repeats([volume.mount for volume in volumes.values() if volume.mount])
        return volumes


class MachineArgs(TypedDict, total=False):
    size: Input[str]
    image: Input[str]
    zone: str
    cloud_options: Mapping[str, Any] | Model
    volumes: Mapping[str, Volume | Mapping[str, Any]]
    cloud_init: Input[str] | Input[Mapping[str, Any]] | Path
    rules: Sequence[FirewallRule | Mapping[str, Any]]
    generation: int


def refuse_repeats(items: Sequence[str]) -> None:
    if repeated := [item for item, times in Counter(items).items() if times > 1]:
        raise ValueError(f"{', '.join(repeated)} is given twice")


def _by_name(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: own or {} for name, own in value.items()}
    names = [str(name).strip() for name in (value if isinstance(value, list | tuple) else [value])]
    refuse_repeats(names)
    return {name: {} for name in names}


def _policy(value: Any) -> Any:
    return {True: "soft", False: "none"}[value] if isinstance(value, bool) else value


AntiAffinity = Word[Annotated[Literal["soft", "hard", "none"], BeforeValidator(_policy)]]


def _once_each(value: Any) -> Any:
    return value if isinstance(value, Mapping) else dict.fromkeys(_by_name(value), 1)


class GroupSettings(MachineSettings):
    count: Annotated[int, Field(ge=0, le=MOST_NODES)] | None = None
    """Nodes that are named after the group, and numbered from 1."""
    nodes: (
        Annotated[dict[Name, NodeSettings], BeforeValidator(_by_name), Field(max_length=MOST_NODES)] | None
    ) = None
    """In place of `count`: names, each with what it has of its own."""
    zones: Many[Line] = ()
    """To spread the nodes over."""
    anti_affinity: AntiAffinity = "none"
    """Whether nodes go on different hypervisors."""
    replace: Annotated[dict[Name, Annotated[int, Field(ge=0)]], BeforeValidator(_once_each)] = Field(
        default_factory=dict
    )
    """Adding a node here, or raising its number, replaces it."""
    max_unavailable: Positive = 1
    """How many nodes an edit may have down at once."""

    @property
    def planned_count(self) -> int:
        return len(self.nodes) if self.nodes is not None else 1 if self.count is None else self.count

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if self.count is not None and self.nodes is not None:
            raise ValueError("Give count or nodes, not both")
        if self.zone and self.zones:
            raise ValueError("Give zone or zones, not both")
        return self


class SizedGroup(GroupSettings):
    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        # With a default, a line lost in an edit would shrink the pool.
        if self.count is None and self.nodes is None:
            raise ValueError("Give count or nodes")
        return self


class GroupArgs(MachineArgs, total=False):
    count: int
    nodes: Sequence[str] | Mapping[str, Mapping[str, Any] | None]
    zones: Sequence[str]
    anti_affinity: Literal["soft", "hard", "none"]
    replace: Sequence[str] | Mapping[str, int]
    max_unavailable: int


@dataclass(frozen=True)
class ReplacementOrder:
    """When a machine is replaced."""

    token: Any = 1
    """Its replacement trigger. With None, Pulumi forgets the stored one and replaces nothing."""
    is_pending: bool = False
    after: Input[Sequence[Resource]] = ()
    """What must be done before the old machine goes."""
    predecessor: str = ""
    """The id of the node's latest machine, which a machine made in this run would follow."""

    def options(self, *after: Resource) -> dict[str, Any]:
        """For the resource that the machine's id comes from. All that the id triggers is undone before it."""
        waits = now_or_later(self.after, lambda known: [*after, *known])
        return {
            "replacement_trigger": self.token,
            "delete_before_replace": self.is_pending or None,
            "depends_on": waits,
        }


@dataclass(frozen=True)
class NodePlan:
    name: str
    settings: MachineSettings
    path: str
    """Where in the config it is described."""
    order: ReplacementOrder = field(default_factory=ReplacementOrder)

    @property
    def turn(self) -> ReplacementOrder:
        """The name of `order` in release 0.2.0."""
        return self.order


class _Named(Model):
    name: Name


def checked_name(name: str) -> str:
    """Components give their names to machines, so each must be able to be a host name."""
    return parse(_Named, {"name": name}, name).name


def _zone(node: str, zones: Sequence[str]) -> str | None:
    """By name alone, so that no node's zone depends on which others exist."""
    if not zones:
        return None
    number = re.search(r"\d+$", node)
    return zones[(int(number[0]) - 1 if number else zlib.crc32(node.encode())) % len(zones)]


def plan_nodes(group: str, settings: GroupSettings) -> list[NodePlan]:
    nodes = settings.nodes
    if nodes is None:
        count = settings.planned_count
        nodes = {checked_name(f"{group}-{number + 1}"): NodeSettings() for number in range(count)}

    for unknown in sorted(settings.replace.keys() - nodes.keys()):
        refuse(
            f"{group}.replace.{unknown}",
            f"{group} has no such node. Leave it out, or name one of: {', '.join(nodes)}",
        )

    def plan(name: str, own: NodeSettings) -> NodePlan:
        overridden = set(map(spelling, own.cloud_options))
        shared = {
            key: value for key, value in settings.cloud_options.items() if spelling(key) not in overridden
        }
        update = own.chosen() | {
            "zone": own.zone or settings.zone or _zone(name, settings.zones),
            "cloud_options": shared | own.cloud_options,
        }
        return NodePlan(
            name, settings.model_copy(update=update), f"{group}.nodes.{name}" if own.chosen() else group
        )

    return [plan(name, own) for name, own in nodes.items()]
