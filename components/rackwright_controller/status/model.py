"""What the state declares of each node, and what a probe has seen of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from rackwright_controller.facts import Unknown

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
    """Empty for a node of no cluster, such as a bastion."""
    probe: str = ""
    """The kind of probe that asks it about its cluster. Empty if there is none."""
    via: str | None = None
    """The bastion or jump host through which SSH reaches it."""
    is_existing_host: bool = False
    has_data_volumes: bool = False
    generation: int = 1
    replace: int = 0
    """Its number in `replace` when its machine was made."""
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
    """By node: `ready`, or the distribution's own word, and after a comma any mark such as `cordoned`."""
    local_volumes: Mapping[str, Sequence[str]] | Unknown = NOT_ASKED
    """By node, the claims that are bound to a folder of that node."""

    def is_ready(self, node: str) -> bool:
        return self.states.get(node, "").partition(",")[0] == "ready"


@dataclass(frozen=True, order=True)
class Expiry:
    """When the certificate in a file ends."""

    when: datetime
    file: str


@dataclass(frozen=True)
class Observation:
    """What one look at a node has shown. Without a login, all that its host would say is unknown."""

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
    """Only a control node can have one."""
