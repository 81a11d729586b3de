"""The settings of machines and groups, and the list of nodes that follows from them.

Nothing here declares a resource or uses the network.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pulumi import Input, Resource
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from rackwright.config import Model, parse, refuse
from rackwright.config.files import mapping_or_file, named_file, section_in
from rackwright.config.model import spelling
from rackwright.config.types import (
    Deferred,
    Keyed,
    Line,
    Many,
    Name,
    NodeName,
    Positive,
    Text,
    Word,
    given_items,
    matching,
)
from rackwright.model.cloud_config import CloudConfig
from rackwright.model.outputs import now_or_later
from rackwright.model.traffic import FirewallRule

MOST_NODES = 2000

Mount = Annotated[Text, matching(r"(/[\w+-][\w.+-]*)+", "Give an absolute path", lambda v: v.rstrip("/"))]


_SYSTEM_FOLDERS = (
    *("/bin", "/boot", "/dev", "/etc", "/etc/ssh", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys"),
    *("/usr", "/usr/bin", "/usr/lib", "/usr/sbin", "/usr/share", "/var", "/var/lib"),
)


def _hides_no_system_files(mount: str) -> str:
    if mount in _SYSTEM_FOLDERS:
        raise ValueError(
            "An empty volume there would hide the system's own files. Use a folder below it, or /srv"
        )
    return mount


def too_many(nodes: int) -> str:
    """Return the error message for a stack with more than `MOST_NODES` nodes."""
    return f"This makes {nodes} nodes, and a stack holds at most {MOST_NODES}. Split it"


class Volume(Model):
    """A data volume that is attached to a machine."""

    size_gb: Positive
    """The size of the volume in GB. It can be increased later, but not reduced."""
    mount: Annotated[Mount, AfterValidator(_hides_no_system_files)] | None = None
    """The absolute path at which to mount the volume. The volume is formatted only if it is empty."""
    type: Line | None = None
    """The volume type, by the name that the cloud gives it."""
    zone: Line | None = None
    """The availability zone to create the volume in. The default is its node's, if Cinder has that zone."""
    delete_with_node: bool = False
    """Whether to delete the volume when its node is removed.

    Otherwise it survives both the node and `pulumi destroy`.
    """


def _options(value: Any, info: ValidationInfo) -> Any:
    """Validate `cloud_options` against the cloud's own model, if that is given as the validation context.

    A caller that knows the cloud passes the model, so that all problems are reported at once.
    """
    value = section_in(file) if (file := named_file(value)) else value
    if info.context:
        info.context.model_validate(value)
    return value.chosen() if isinstance(value, Model) else value


class NodeSettings(Model):
    """The settings in which one node may differ from the rest of its group."""

    size: Deferred[Line] | None = None
    """The machine's size: an OpenStack flavor, an Equinix Metal plan, or one of a libvirt cloud's `sizes`."""
    image: Deferred[Line] | None = None
    """The image that the machine boots from. The default is the cloud's `image`."""
    zone: Line | None = None
    """The availability zone of the machine or, on libvirt, its hypervisor."""
    cloud_options: Annotated[dict[str, Any], BeforeValidator(_options)] = Field(default_factory=dict)
    """Machine options that are specific to one kind of cloud, which validates them."""


class MachineSettings(NodeSettings):
    """The settings that every component with machines accepts."""

    volumes: Keyed[Name, Volume] = Field(default_factory=dict)
    """The data volumes to attach to each machine, by name."""
    cloud_init: Deferred[CloudConfig] | None = None
    """A cloud-config document, which is merged into the one that Rackwright writes."""
    rules: Many[FirewallRule] = ()
    """Extra firewall rules for the machines."""
    generation: Positive = 1
    """Raise this number to replace all machines of the component.

    The replacement machines get the current image, size and other settings.
    """

    @field_validator("volumes")
    @classmethod
    def _distinct_mounts(cls, volumes: dict[str, Volume]) -> dict[str, Volume]:
        refuse_repeats([volume.mount for volume in volumes.values() if volume.mount])
        return volumes


class MachineArgs(TypedDict, total=False):
    """The fields of `MachineSettings`, typed as keyword arguments of a component."""

    size: Input[str]
    image: Input[str]
    zone: str
    cloud_options: Mapping[str, Any] | Model
    volumes: Mapping[str, Volume | Mapping[str, Any]]
    cloud_init: Input[str] | Input[Mapping[str, Any]] | Path
    rules: Sequence[FirewallRule | Mapping[str, Any]]
    generation: int


def refuse_repeats(items: Sequence[str]) -> None:
    """Raise a ValueError if an item occurs more than once."""
    if repeated := [item for item, times in Counter(items).items() if times > 1]:
        raise ValueError(f"{', '.join(repeated)} is given twice")


def refuse_same_nodes(names: Iterable[Any]) -> None:
    """Raise a ValueError if two names mean the same node, as `NODE1` and `node1` do."""
    refuse_repeats([str(name).strip().lower().removesuffix(".") for name in names])


def _by_name(value: Any) -> Any:
    """Turn a name, a list of names or a mapping into a mapping from node names to their own settings."""
    if isinstance(value := mapping_or_file(value), Mapping):
        refuse_same_nodes(value)
        return {name: own or {} for name, own in value.items()}
    names = [str(name).strip() for name in given_items(value)]
    refuse_same_nodes(names)
    return {name: {} for name in names}


def _policy(value: Any) -> Any:
    return {True: "soft", False: "none"}[value] if isinstance(value, bool) else value


AntiAffinity = Word[Annotated[Literal["soft", "hard", "none"], BeforeValidator(_policy)]]


def _replace_numbers(value: Any) -> Any:
    """Turn a list of node names in `replace` into a mapping that gives each the number 1."""
    return value if isinstance(value, Mapping) else dict.fromkeys(_by_name(value), 1)


class GroupSettings(MachineSettings):
    """The settings of a component that has several nodes."""

    count: Annotated[int, Field(ge=0, le=MOST_NODES)] | None = None
    """The number of nodes.

    They are named after the component and numbered from 1, as in `general-1`. A pool needs either `count` or
    `nodes`, and a control plane has one node by default.
    """
    nodes: (
        Annotated[dict[NodeName, NodeSettings], BeforeValidator(_by_name), Field(max_length=MOST_NODES)]
        | None
    ) = None
    """The names of the nodes, instead of `count`.

    Write it as a mapping to give a node its own `size`, `image`, `zone` and `cloud_options`.
    """
    zones: Many[Line] = ()
    """The zones to spread the nodes over, instead of `zone`.

    The number at the end of a node's name picks its zone or, if there is none, a hash of the name does.
    """
    anti_affinity: AntiAffinity = "none"
    """Whether OpenStack puts the nodes on different hypervisors.

    `hard` requires that, and `soft` prefers it.
    """
    replace: Annotated[Keyed[NodeName, Annotated[int, Field(ge=0)]], BeforeValidator(_replace_numbers)] = (
        Field(default_factory=dict)
    )
    """The nodes to replace, as a list of names or as a mapping from names to numbers.

    A node is replaced when you add it here, and again each time you raise its number.
    """
    max_unavailable: Positive = 1
    """How many of the nodes may be down at once while nodes are replaced, removed or upgraded.

    On a control plane, it must be 1.
    """

    @property
    def planned_count(self) -> int:
        """The number of nodes, which is 1 if neither `count` nor `nodes` is given."""
        if self.nodes is not None:
            return len(self.nodes)
        return 1 if self.count is None else self.count

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if self.count is not None and self.nodes is not None:
            raise ValueError("Give count or nodes, not both")
        if self.zone and self.zones:
            raise ValueError("Give zone or zones, not both")
        return self


class SizedGroup(GroupSettings):
    """The settings of a group that must have `count` or `nodes`, such as a pool."""

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        # If there were a default, deleting the line by accident would shrink the pool.
        if self.count is None and self.nodes is None:
            raise ValueError("Give count or nodes")
        return self


class GroupArgs(MachineArgs, total=False):
    """The fields of `GroupSettings`, typed as keyword arguments of a component."""

    count: int
    nodes: Sequence[str] | Mapping[str, Mapping[str, Any] | None]
    zones: Sequence[str]
    anti_affinity: Literal["soft", "hard", "none"]
    replace: Sequence[str] | Mapping[str, int]
    max_unavailable: int


@dataclass(frozen=True)
class ReplacementOrder:
    """Tells a cloud whether this run replaces a node's machine, and what the machine must wait for.

    `nodes.roll.Roll` works it out, and the cloud applies it through `options`.
    """

    token: Any = 1
    """The machine's replacement trigger. Pulumi replaces the machine when this value changes.

    With None, Pulumi forgets the stored trigger and replaces nothing.
    """
    is_pending: bool = False
    """Whether the node is waiting to be replaced, or for its replacement machine to come into service."""
    after: Input[Sequence[Resource]] = ()
    """The resources that must be done before the old machine is deleted, or a new one is created."""
    predecessor: str = ""
    """The id of the node's latest machine, which a machine created in this run would follow.

    It may be empty.
    """

    def options(self, *after: Resource) -> dict[str, Any]:
        """Return the resource options for the resource that the machine's id comes from.

        A pending machine is deleted before it is replaced. Pulumi then first deletes every resource that is
        replaced along with the id, such as the node's leave step. `after` adds dependencies.
        """
        waits = now_or_later(self.after, lambda known: [*after, *known])
        return {
            "replacement_trigger": self.token,
            "delete_before_replace": self.is_pending or None,
            "depends_on": waits,
        }


@dataclass(frozen=True)
class NodePlan:
    """One node that a cloud is to provide, with its group's settings and its own combined."""

    name: str
    settings: MachineSettings
    path: str
    """The config path that error messages about this node name."""
    order: ReplacementOrder = field(default_factory=ReplacementOrder)

    @property
    def turn(self) -> ReplacementOrder:
        """The name of `order` in release 0.2.0."""
        return self.order


class _Named(Model):
    name: Name
    """The name of a component or of a node, which must be valid as a host name."""


def checked_name(name: str) -> str:
    """Return a component's name, or refuse it if it is not a valid host name. Machines are named after it."""
    return parse(_Named, {"name": name}, name).name


class _NamedNode(Model):
    name: NodeName
    """The name of a node, which may be fully qualified."""


def checked_node_name(name: str, path: str | None = None) -> str:
    """Return a node's name in normal form, or refuse it with an error that names `path`."""
    return parse(_NamedNode, {"name": name}, path or name).name


def _zone(node: str, zones: Sequence[str]) -> str | None:
    """Pick a node's zone from its name alone, so that adding or removing other nodes does not change it."""
    if not zones:
        return None
    number = re.search(r"\d+$", node)
    position = int(number[0]) - 1 if number else zlib.crc32(node.encode())
    return zones[position % len(zones)]


def plan_nodes(group: str, settings: GroupSettings) -> list[NodePlan]:
    """Return a plan for each node of a group, in which the node's own settings override the group's."""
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
