"""What every distribution offers. A distribution knows no cloud.

It states its `needs`, and is then asked to `plan` a cluster, once the addresses are reserved. That plan
gives each machine its boot data and preparation, forms the cluster, and takes each pool as it comes.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pulumi import Input, Output, Resource

from rackwright.clouds.base import EndpointAddress, Firewall, Machine
from rackwright.clouds.boot import BootData, CloudInit
from rackwright.clouds.needs import Listener, Needs
from rackwright.distributions.kubernetes.client import Client
from rackwright.model.traffic import CONTROL
from rackwright.nodes.bastion_host import BastionHost
from rackwright.nodes.group import Group
from rackwright.remote import Script
from rackwright.remote.controller_step import Request
from rackwright.remote.site import Site
from rackwright.services.backup import Backups


@dataclass(frozen=True, kw_only=True)
class Cluster:
    name: str
    """Unique in the program."""
    component: Resource
    path: str
    site: Site
    endpoint: EndpointAddress
    listeners: Sequence[Listener]
    addresses: Mapping[str, Input[str]]
    """Of the control nodes and those of extra roles, by name."""
    cloud_api: Mapping[str, Output[str]]
    run_workloads: bool
    """Whether control nodes do."""
    names: Sequence[str] = ()
    """DNS names of the endpoint, which its certificate should hold."""
    handover: Input[str] = ""
    """For a script whose step may have no host to wait for."""
    backups: Backups | None = None
    cloud_login: Callable[[], Mapping[str, str]] = dict
    boot: type[BootData] = CloudInit
    """The kind of boot data that its machines take."""
    bastion: BastionHost | None = None
    firewalls: Sequence[Firewall] = ()
    """They stand for all of its machines, as the peers of a rule."""
    withdraw: Callable[[Group, Resource], Sequence[Resource]] = lambda group, after: ()
    """Takes a group out of the endpoint."""


@dataclass(frozen=True, kw_only=True)
class BootstrapResult:
    resource: Resource
    """Once this exists, the cluster does."""
    fixed: Mapping[str, Input[str]]
    """The settings, by path, whose change is refused after that."""
    applied_once: Mapping[str, Input[Any]] = field(default_factory=dict)
    """Those whose change does not reach running nodes, and brings a warning."""
    kubeconfig: Output[str] | None = None
    credentials: Output[dict[str, str]] | None = None
    """The files, by name, with which a client logs in to an API that is not Kubernetes'."""
    details: Mapping[str, Output[str]] = field(default_factory=dict)
    """Further outputs, by name."""


class Provisioner(ABC):
    """One cluster of a distribution."""

    backup_scripts: Sequence[str] = ()
    """The library's files that say what a control node backs up. See services/backup/scripts/program.sh."""
    probe_scripts: Sequence[str] = ()
    """Those that define `probe`, which `rackwright status` runs on each node. The state holds their paths."""

    probe_kind = ""
    """Which of the controller's own probes `rackwright status` runs on each node."""

    placement_steps: Sequence[Resource] = ()
    """The steps beside the joins that decide where workloads may run. The check of dropped nodes waits."""

    def preflight(self, control_nodes: Sequence[str]) -> Request | None:
        """The operation that asks the guards before a node is deleted, through these control nodes.

        It gets one more argument, `preflight`. It may wait for no machine, since the machines wait for it.
        """
        return None

    def boot_data(self, role: str, node: str, address: Input[str]) -> BootData:
        return CloudInit()

    def preparation(self, role: str) -> list[Script]:
        """What a machine of this role runs as soon as it has booted."""
        return []

    def node_preparation(self, role: str, machine: Machine) -> list[Script]:
        """What it runs after that, if that depends on which machine it is."""
        return []

    @abstractmethod
    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> BootstrapResult:
        """`groups` holds the control nodes and each extra role. With `after`, the endpoint leads to them."""

    @abstractmethod
    def add_pool(self, pool: Group) -> None: ...

    def client(self) -> Client | None:
        """For a Kubernetes that has been formed."""
        return None


class Distribution(ABC):
    """Settings and behaviour, with no state: one instance may serve several clusters."""

    @abstractmethod
    def needs(self) -> Needs: ...

    def needs_of(self, cloud: str, cluster: str) -> Needs:
        """For needs that differ between clusters, or over the life of one. These are their names."""
        return self.needs()

    def preflight(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Return the checks for an existing host. They run before anything on the host changes."""
        return []

    def survey(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Call `preflight`. This was its name in release 0.2.0, and a distribution may override either."""
        return self.preflight(role, node_ranges)

    @abstractmethod
    def plan(self, cluster: Cluster) -> Provisioner: ...


def describe_machine(group: Group, machine: Machine) -> dict[str, Any]:
    """A node's machine, as the controller takes it."""
    return {
        "name": machine.name,
        "group": group.name,
        "id": machine.id,
        "address": machine.address,
        "is_control": group.role == CONTROL,
        "lasting_paths": list(machine.lasting_paths),
    }
