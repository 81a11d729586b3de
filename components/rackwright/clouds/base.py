"""What every cloud offers. A cloud knows no distribution."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.clouds.boot import BootData
from rackwright.clouds.installer.netboot import Netboot
from rackwright.clouds.needs import Listener, PodNetwork
from rackwright.config import refuse
from rackwright.model.node_plan import MOST_NODES, NodePlan, too_many
from rackwright.model.subnet import Subnet
from rackwright.model.traffic import Traffic
from rackwright.remote import Host, Script
from rackwright.remote.login import Login
from rackwright.remote.site import Site
from rackwright.state.moves import check_cloud_parent, refuse_other_kind
from rackwright.state.node_records import Ledger


@dataclass(frozen=True)
class Rule:
    traffic: Traffic
    peer: "Peer"
    direction: Literal["ingress", "egress"] = "ingress"


class Firewall(ABC):
    """Guards the machines of one role, and stands for them as the peer of a rule."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def allow(
        self, share: str, rules: Sequence[Rule], parent: Resource, checks: Sequence[Script] = ()
    ) -> list[Resource]:
        """Add a component's share of the rules. Machines that boot later wait for it by themselves.

        A firewall that closes the rules' ports to everyone else runs `checks` on its hosts first.
        """

    @abstractmethod
    def allow_ssh(self, peers: Sequence["Peer"], parent: Resource, *, is_entry: bool) -> None:
        """Let steps in. `is_entry` marks the machine that the outside logs in to."""


Peer = Input[str] | Firewall
"""An IPv4 range, or the machines behind a firewall."""


@dataclass(frozen=True, kw_only=True)
class Machine:
    name: str
    resource_name: str
    """Unique in the program. The names of the machine's steps start with it."""
    id: Input[str]
    address: Input[str]
    """As other machines reach it."""
    public_address: Input[str]
    """As the operator reaches it, without a bastion."""
    host: Host | None
    setup: tuple[Script, ...] = ()
    """To be run before anything else, in the machine's first step."""
    provider_id: Input[str] | None = None
    out_of_date: Input[Sequence[str]] = ()
    """The settings that have changed since it booted."""
    is_given: bool = False
    """Whether it ran before we came, and outlives its node."""
    lasting_paths: Sequence[str] = ()
    """Where data stays when the machine is replaced, and also when its node is removed."""
    ready: Sequence[Resource] = ()
    """After these, a machine that offers no SSH is booting."""
    trusted: Sequence[Input[str]] = ()
    """If the cloud leaves such a machine open to the world: the ranges that it should let in."""
    is_immutable: bool = False
    """Whether its system takes no packages."""


class Reservation(ABC):
    """The address of a machine that does not exist yet."""

    name: str
    address: Input[str]

    @abstractmethod
    def boot(self, data: BootData) -> Machine: ...


@dataclass(frozen=True, kw_only=True)
class Request:
    """A group of machines, as a component asks for it."""

    name: str
    parent: Resource
    nodes: Sequence[NodePlan]
    firewalls: Sequence[Firewall]
    via: Host | None
    anti_affinity: str = "none"
    address_pairs: Sequence[Input[str]] = ()
    """Addresses beside their own that they may use."""
    inner_ranges: Sequence[str] = ()
    """The ranges of containers on them."""
    pod_network: PodNetwork | None = None
    closed: Sequence[Traffic] = ()
    """What they listen on that no rule may mention."""
    preflight: Sequence[Script] = ()
    """To be run first on those that the cloud does not boot."""
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def survey(self) -> Sequence[Script]:
        """The name of `preflight` in release 0.2.0."""
        return self.preflight


@dataclass(frozen=True)
class EndpointAddress:
    """One service's address from inside and from outside."""

    internal: Input[str]
    public: Input[str]
    ready: Sequence[Resource] = field(default=())


class Balancer(ABC):
    address: EndpointAddress

    @property
    def frontage(self) -> EndpointAddress:
        """The name of `address` in release 0.2.0."""
        return self.address

    @frontage.setter
    def frontage(self, address: EndpointAddress) -> None:
        self.address = address

    @abstractmethod
    def sources(self, listener: Listener) -> list[Peer]:
        """Where a backend sees this listener's traffic come from."""

    @abstractmethod
    def add_backends(
        self, listener: Listener, machines: Sequence[Machine], parent: Resource
    ) -> list[Resource]: ...


class Cloud(ComponentResource, ABC):
    boots: ClassVar[tuple[type[BootData], ...]]
    """The kinds of boot data that it can give a machine."""
    api: ClassVar[str | None] = None
    """The kind of API that `api_access` opens."""
    allows_netboot: ClassVar[bool] = False
    """Whether a machine of ours may answer DHCP."""
    keeps_addresses: ClassVar[bool] = True
    """Whether a machine's successor gets its address."""

    login: Login
    login_user: str | None = None
    subnet: Subnet | None = None
    """The network of its machines, if they get their addresses from us."""
    netboot: Netboot | None = None

    def __init__(self, kind: str, name: str, site: Site, opts: ResourceOptions | None) -> None:
        refuse_other_kind(name, kind)
        super().__init__(f"rackwright:clouds:{kind}", name, None, opts)
        self.parent_checked = check_cloud_parent(name, self)
        self.kind = kind
        self.name = name
        self.site = site
        self._groups: set[str] = set()
        self._owners: dict[str, str] = {}

    @cached_property
    def ledger(self) -> Ledger:
        """Declared with the first group of machines, since a cloud's own set-up may wait for Pulumi."""
        return Ledger(self.name, self)

    def refuse_taken_names(self, group: str, nodes: Sequence[NodePlan]) -> None:
        """Refuse a group whose name, or the name of one of its nodes, is reserved already."""
        if group in self._groups:
            refuse(group, f"another component on {self.name} has this name. Rename one")
        for node in nodes:
            if node.name in self._owners:
                refuse(node.path, f"the node {node.name} is in {self._owners[node.name]} already. Rename one")

    def reserve(self, request: Request) -> list[Reservation]:
        self.refuse_taken_names(request.name, request.nodes)
        self._groups.add(request.name)
        self._owners |= {node.name: request.name for node in request.nodes}
        if len(self._owners) > MOST_NODES:
            refuse(request.name, too_many(len(self._owners)))
        return self._reserve(request)

    @abstractmethod
    def _reserve(self, request: Request) -> list[Reservation]: ...

    @abstractmethod
    def firewall(self, name: str, parent: Resource, members: Sequence[str] | None) -> Firewall:
        """`members` names its nodes, or is None if more may be declared later."""

    @abstractmethod
    def node_ranges(self) -> list[Input[str]]:
        """The ranges that the machines' addresses lie in."""

    @abstractmethod
    def shared_address(self, name: str, parent: Resource, address: Input[str] | None) -> EndpointAddress:
        """An address that machines pass among themselves. `address` is one that the user has."""

    def balancer(
        self,
        name: str,
        parent: Resource,
        listeners: Sequence[Listener],
        allow_from: Sequence[Input[str]],
        address: Input[str] | None,
        provider: str | None,
    ) -> Balancer:
        refuse(f"{name}.endpoint", f"{self.kind} has no load balancer. Use floating-ip, bastion or external")

    def is_off(self, machine_id: str) -> bool:
        """Whether the cloud itself says that this machine is switched off or gone. In doubt, it is not."""
        return False

    def api_login(self) -> Mapping[str, str]:
        """The operator's own, as clouds.yaml names it, for a service that takes only a password."""
        return {}

    def api_access(self, name: str, parent: Resource) -> Mapping[str, Output[str]]:
        """Credentials and ids, for software in a cluster that manages the cloud."""
        refuse(name, f"{self.kind} has no API for a cluster to use")


# Their names in release 0.2.0.
Seat = Reservation
Frontage = EndpointAddress
