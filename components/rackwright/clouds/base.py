"""The interface that every cloud implements: machines, firewalls, shared addresses and load balancers.

A cloud knows nothing about the distributions that run on it.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.clouds.boot import BootData
from rackwright.clouds.installer.netboot import Netboot
from rackwright.clouds.needs import Listener, Minimum, PodNetwork
from rackwright.clouds.offers import Offers
from rackwright.clouds.shared_addresses import SharedAddresses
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
    """A firewall rule that allows one kind of traffic from a peer (ingress) or to a peer (egress)."""

    traffic: Traffic
    peer: "Peer"
    direction: Literal["ingress", "egress"] = "ingress"
    setting: str = field(default="", compare=False)
    """The name of the setting that asks for this rule, for `rackwright review`."""


class Firewall(ABC):
    """The firewall of the machines of one role. As the peer of a rule, it represents those machines."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def allow(
        self, share: str, rules: Sequence[Rule], parent: Resource, checks: Sequence[Script] = ()
    ) -> list[Resource]:
        """Add a set of rules, and return the resources that apply them.

        `share` names the set, usually after the component that needs it. Machines that boot later wait for
        these rules automatically. A firewall that closes the rules' ports to everyone else runs `checks` on
        its hosts first.
        """

    def revoke_with(self, share: str, parent: Resource, outlived_by: Resource) -> None:
        """Have a set of rules removed when `parent` leaves the program, unless `outlived_by` leaves too.

        A firewall whose rules are resources of their own needs nothing for that.
        """
        return

    @abstractmethod
    def allow_ssh(self, peers: Sequence["Peer"], parent: Resource, *, is_entry: bool) -> None:
        """Allow SSH from `peers`, so that steps can log in.

        `is_entry` marks the firewall of the machine that is logged in to from outside, such as a bastion.
        """


Peer = Input[str] | Firewall
"""The other end of a rule: an IPv4 CIDR, or the machines behind a firewall."""


@dataclass(frozen=True, kw_only=True)
class Machine:
    """A machine that a cloud has booted or claimed for a node."""

    name: str
    """The name of its node."""
    resource_name: str
    """A name that is unique in the program. The names of the machine's steps start with it."""
    id: Input[str]
    """Identifies this machine. A replacement machine has a different id."""
    address: Input[str]
    """The address at which other machines reach it."""
    public_address: Input[str]
    """The address at which the operator reaches it without a bastion."""
    host: Host | None
    """The SSH connection to it, or None if it offers no SSH."""
    setup: tuple[Script, ...] = ()
    """Scripts to run before anything else, in the machine's first step."""
    provider_id: Input[str] | None = None
    """The provider ID by which a Kubernetes cloud controller knows it, if the cloud has one."""
    out_of_date: Input[Sequence[str]] = ()
    """The names of the settings that have changed since it booted."""
    is_given: bool = False
    """Whether it is an existing host, which ran before Rackwright claimed it and outlives its node."""
    lasting_paths: Sequence[str] = ()
    """The directories whose data survives both replacing the machine and removing its node."""
    ready: Sequence[Resource] = ()
    """For a machine that offers no SSH, the resources after which it has begun to boot."""
    trusted: Sequence[Input[str]] = ()
    """The CIDRs that a machine without SSH should admit, if the cloud leaves it open to the internet."""
    is_immutable: bool = False
    """Whether its operating system cannot install packages, as with Flatcar."""
    system_disk: str | None = None
    """The device that a network boot should install on, if the cloud knows it."""


class Reservation(ABC):
    """The address of a machine that has not been booted yet.

    Reserving comes before booting, so that a machine's boot data can contain the addresses of others.
    """

    name: str
    address: Input[str]

    @abstractmethod
    def boot(self, data: BootData) -> Machine:
        """Declare the machine with this boot data, and return it."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """A component's request to a cloud for a group of machines."""

    name: str
    """The name of the group."""
    parent: Resource
    nodes: Sequence[NodePlan]
    firewalls: Sequence[Firewall]
    via: Host | None
    """The jump host through which steps reach the machines, or None for a direct connection."""
    anti_affinity: str = "none"
    """Whether the machines go on different hypervisors: `soft`, `hard` or `none`."""
    address_pairs: Sequence[Input[str]] = ()
    """Addresses or CIDRs that the machines may use in addition to their own addresses."""
    shared_addresses: SharedAddresses | None = None
    """Further such addresses, which are known only once the whole program has been declared."""
    inner_ranges: Sequence[str] = ()
    """The CIDRs of the containers and services on the machines."""
    pod_network: PodNetwork | None = None
    """How packets from pods reach the machines. See `Needs.pod_network`."""
    closed: Sequence[Traffic] = ()
    """Ports that the machines listen on, and that a host firewall must close even if no rule names them."""
    preflight: Sequence[Script] = ()
    """Checks to run on an existing host before anything is changed there."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """Metadata for the machines, on a cloud that supports it."""
    minimum: Minimum | None = None
    """The smallest machine that will do."""
    is_adopted: bool = False
    """Whether the machines are for a cluster that ran before the stack did."""

    @property
    def survey(self) -> Sequence[Script]:
        """The name of `preflight` in release 0.2.0."""
        return self.preflight


@dataclass(frozen=True)
class EndpointAddress:
    """The address of one service, as seen from inside the cloud's network and from outside."""

    internal: Input[str]
    public: Input[str]
    ready: Sequence[Resource] = field(default=())
    """The resources that must exist before the addresses work."""


class Balancer(ABC):
    """A load balancer that the cloud runs."""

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
        """Return the peers from which a backend sees this listener's traffic arrive."""

    @abstractmethod
    def add_backends(
        self, listener: Listener, machines: Sequence[Machine], parent: Resource
    ) -> list[Resource]:
        """Make the machines backends of this listener, and return the resources that do so."""


class Cloud(ComponentResource, ABC):
    """The base class of the components that provide machines.

    To add a cloud, implement `_reserve`, `firewall`, `node_ranges` and `shared_address`, and set `boots` and
    `login`. `kind` becomes the last part of the component's type token.
    """

    boots: ClassVar[tuple[type[BootData], ...]]
    """The kinds of boot data that this cloud can give a machine."""
    api: ClassVar[str | None] = None
    """The kind of API that `api_access` gives credentials for, or None if there is none."""
    allows_netboot: ClassVar[bool] = False
    """Whether a bastion may answer DHCP requests on this cloud's network."""
    keeps_addresses: ClassVar[bool] = True
    """Whether a replacement machine gets the address of the machine that it replaces."""

    takes_full_names: ClassVar[bool] = False
    """Whether a node's name may have dots, as the fully qualified name of an existing host does."""

    adopts: bool = False
    """Whether the user allows a cluster that already runs on these machines to be taken over."""

    login: Login
    """The SSH key that steps log in with, and the public keys that machines accept."""
    login_user: str | None = None
    """The login user for machines that a bastion installs. None means `debian`."""
    subnet: Subnet | None = None
    """The machines' network, if Rackwright assigns their addresses itself."""
    netboot: Netboot | None = None
    """The network boot server, once a `Bastion` with `netboot` has been declared on this cloud."""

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
        """The cloud's copy of the records of nodes that are being removed.

        It is declared with the first group of machines, because a cloud's constructor may wait for Pulumi.
        """
        return Ledger(self.name, self)

    def refuse_taken_names(self, group: str, nodes: Sequence[NodePlan]) -> None:
        """Refuse a group if its name, or the name of one of its nodes, is already in use on this cloud."""
        if group in self._groups:
            refuse(group, f"another component on {self.name} has this name. Rename one")
        for node in nodes:
            if "." in node.name and not self.takes_full_names:
                refuse(
                    node.path, f"got {node.name!r}. Only an existing host's name may have dots. Shorten it"
                )
            if node.name in self._owners:
                refuse(node.path, f"the node {node.name} is in {self._owners[node.name]} already. Rename one")

    def has_node(self, name: str) -> bool:
        """Whether a group that is declared so far has a node of this name."""
        return name in self._owners

    def reserve(self, request: Request) -> list[Reservation]:
        """Check the request's names and the total number of nodes, and return a reservation for each node."""
        self.refuse_taken_names(request.name, request.nodes)
        self._groups.add(request.name)
        self._owners |= {node.name: request.name for node in request.nodes}
        if len(self._owners) > MOST_NODES:
            refuse(request.name, too_many(len(self._owners)))
        return self._reserve(request)

    @abstractmethod
    def _reserve(self, request: Request) -> list[Reservation]:
        """Return a reservation for each node of a request that `reserve` has checked."""

    @abstractmethod
    def firewall(self, name: str, parent: Resource, members: Sequence[str] | None) -> Firewall:
        """Declare a firewall for a set of machines.

        `members` holds the names of their nodes, or is None if more nodes may be declared later.
        """

    @abstractmethod
    def node_ranges(self) -> list[Input[str]]:
        """Return the CIDRs that contain the machines' addresses."""

    @abstractmethod
    def shared_address(self, name: str, parent: Resource, address: Input[str] | None) -> EndpointAddress:
        """Reserve a virtual IP address, which machines can take over from each other.

        `address` is an existing address to use for it, if the user has given one.
        """

    def balancer(
        self,
        name: str,
        parent: Resource,
        listeners: Sequence[Listener],
        allow_from: Sequence[Input[str]],
        address: Input[str] | None,
        provider: str | None,
    ) -> Balancer:
        """Declare a load balancer for these listeners. A cloud that has no load balancers refuses.

        `allow_from` holds the CIDRs that may reach the public listeners. `address` is an existing address to
        use, and `provider` selects one of the cloud's load balancer implementations.
        """
        refuse(f"{name}.endpoint", f"{self.kind} has no load balancer. Use floating-ip, bastion or external")

    def offers(self) -> Offers:
        """Return what the cloud says of its load balancers and availability zones."""
        return Offers()

    def hairpin_sources(self, *, is_needed: bool) -> list[Input[str]]:
        """Return the CIDRs that a machine's own connection to a public address of this cloud comes from.

        `is_needed` says that the cluster does not work without such connections.
        """
        return []

    def check_reachable(self, group: str, allow_from: Sequence[Input[str]]) -> None:
        """Refuse a group that is logged in to from outside, if `allow_from` shuts this machine out."""

    def is_off(self, machine_id: str) -> bool:
        """Return True only if the cloud confirms that a machine is powered off or deleted."""
        return False

    def api_login(self) -> Mapping[str, str]:
        """Return the operator's own cloud credentials, under the keys that clouds.yaml uses.

        They are for a service that accepts only a password. The result is empty if the cloud has none.
        """
        return {}

    def api_access(self, name: str, parent: Resource) -> Mapping[str, Output[str]]:
        """Return credentials and ids for software in a cluster that manages cloud resources.

        A cloud that has no such API refuses.
        """
        refuse(name, f"{self.kind} has no API for a cluster to use")


# Their names in release 0.2.0.
Seat = Reservation
Frontage = EndpointAddress
