"""The data of `rackwright status`: what the stack declares of each node, and what a probe has seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from rackwright_controller.facts import Unknown
from rackwright_controller.status.replies import Replies

CONTROL, WORKERS = "control", "workers"
NOT_ASKED = Unknown("it was not asked")

Login = Literal["works", "silent", "other key", "refused"]
Membership = Literal["member", "none", "locked"]
Power = Literal["on", "off", "gone"]


@dataclass(frozen=True)
class Node:
    """A node as the state and the config declare it."""

    name: str
    cloud: str
    group: str
    role: str
    address: str = ""
    machine_id: str = ""
    cluster: str = ""
    """The name of its cluster. It is empty for a node of no cluster, such as a bastion."""
    probe: str = ""
    """The kind of probe that asks it about its cluster. Empty if there is none."""
    via: str | None = None
    """The bastion or jump host through which SSH reaches it."""
    is_existing_host: bool = False
    has_data_volumes: bool = False
    generation: int = 1
    replace: int = 0
    """The node's number in the `replace` setting at the time when its machine was created."""
    is_replacement_pending: bool = False
    """Whether the config asks for a new machine already."""


@dataclass(frozen=True)
class Backup:
    """What the state and the config say of a cluster's backup."""

    last_restored: str = ""
    """The value of `restore` at the last `pulumi up` that succeeded."""
    asked_restore: str = ""
    """The value of `restore` in the config."""


@dataclass(frozen=True)
class ClusterView:
    """A cluster as its API shows it."""

    states: Mapping[str, str]
    """The state of each node by name: `ready`, or the distribution's own word for another state.

    A comma and a qualifier such as `cordoned` may follow.
    """
    local_volumes: Mapping[str, Sequence[str]] | Unknown = NOT_ASKED
    """The claims that are bound to a local volume of each node, by the node's name."""

    def is_ready(self, node: str) -> bool:
        return self.states.get(node, "").partition(",")[0] == "ready"


@dataclass(frozen=True, order=True)
class Expiry:
    """The time at which the certificate in a file expires."""

    when: datetime
    file: str


@dataclass(frozen=True)
class Observation:
    """The result of probing one node. If the login failed, every fact that the host reports is unknown."""

    login: Login
    ssh_error: str = ""
    offered_key: str = ""
    """The host key that answers at its address, if that is not the pinned one."""
    power: Power | Unknown = NOT_ASKED
    """What the cloud says of its server."""
    claim: str | Unknown = NOT_ASKED
    """The id that marks an existing host as this node. Empty if it has none."""
    membership: Membership | Unknown = NOT_ASKED
    version: str | Unknown = NOT_ASKED
    stopped_services: Sequence[str] | Unknown = NOT_ASKED
    failed_units: Sequence[str] | Unknown = NOT_ASKED
    full_disks: Sequence[str] | Unknown = NOT_ASKED
    expiries: Sequence[Expiry] | Unknown = NOT_ASKED
    view: ClusterView | Unknown = NOT_ASKED
    """The cluster as this node's API shows it. Only a control node can report one."""
    replies: Replies = field(default_factory=lambda: Replies(""), compare=False)
    """All that the host has answered, also to the commands that the caller has added to the probe's."""
