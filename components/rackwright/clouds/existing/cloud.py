"""The ExistingHosts cloud, and the inventory handling that it shares with Libvirt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import pulumi
from pulumi import Input, Resource, ResourceOptions

from rackwright.clouds.base import Cloud, EndpointAddress, Firewall, Machine, Request, Reservation
from rackwright.clouds.boot import BootData, CloudInit, Ipxe
from rackwright.clouds.existing.arrivals import admit_new_nodes
from rackwright.clouds.existing.firewall import HostFirewall, guard
from rackwright.clouds.existing.server import ServerReservation
from rackwright.clouds.existing.settings import (
    ExistingHostsArgs,
    ExistingHostsSettings,
    HostOptions,
    InventorySettings,
)
from rackwright.config import parse, refuse
from rackwright.model.node_plan import NodePlan, checked_name
from rackwright.model.outputs import now_or_later
from rackwright.remote import Host, Script, controller_step, staged
from rackwright.remote.login import Login
from rackwright.remote.meaning import Meaning, destroys


class InventoryCloud(Cloud):
    """The base of clouds whose machines have addresses that the user lists, and each run a host firewall."""

    boots = (CloudInit, Ipxe)
    allows_netboot = True
    takes_full_names = True

    def __init__(
        self, kind: str, name: str, settings: InventorySettings, opts: ResourceOptions | None
    ) -> None:
        self.settings = settings
        super().__init__(kind, name, settings.site, opts)
        self.login = Login(name, settings.ssh, self, generates=False)
        self.login_user = settings.ssh.user
        self.claimed: dict[str, Host] = {}
        """The inventory hosts that nodes have claimed so far, by name."""
        self._firewall_members: set[str] = set()
        self._member_ranges: list[Input[str]] = []
        self._arrival_steps: dict[str, dict[str, list[Resource]]] = {}
        self.register_outputs({})

    @property
    def addresses(self) -> dict[str, Input[str]]:
        """The private address of every machine in the inventory, by name."""
        servers = {name: server.address for name, server in self.settings.servers.items()}
        return {name: host.private for name, host in self.settings.hosts.items()} | servers

    def _ranges(self, names: Sequence[str]) -> list[Input[str]]:
        """Return a /32 CIDR for each of these names that is in the inventory."""
        addresses = self.addresses
        return [now_or_later(addresses[name], "{}/32".format) for name in names if name in addresses]

    def _reserve(self, request: Request) -> list[Reservation]:
        return [self._reservation(request, node) for node in request.nodes]

    def _reservation(self, request: Request, node: NodePlan) -> Reservation:
        if server := self.settings.servers.get(node.name):
            return ServerReservation(self, request, node, server)
        if node.name not in self.settings.hosts:
            known = ", ".join(self.addresses)
            refuse(node.path, f"{self.name} has no host named {node.name}. Name nodes from: {known}")
        return _Claim(self, request, node)

    def login_to(self, name: str, via: Host | None) -> Host:
        """Return the SSH connection to an inventory host. A jump host connects to its private address."""
        entry = self.settings.hosts[name]
        return Host(
            name=name,
            id=entry.host_key,
            address=entry.private if via else entry.address,
            port=entry.port,
            user=entry.user or self.settings.ssh.user or "root",
            host_key=entry.host_key,
            private_key=self.login.private_key,
            handover=self.login.handover.key,
            via=via,
        )

    def guard(self, host: Host, request: Request, *first: Script) -> Host:
        """Install the host firewall on a node, after running the scripts in `first`.

        The host that it returns for a new node also waits until departing hosts admit it.
        """
        if request.name not in self._arrival_steps:
            self._arrival_steps[request.name] = admit_new_nodes(self, request, self._ranges)
        guarded = guard(self, host, request, first, self._member_ranges)
        return guarded.after(*self._arrival_steps[request.name].get(host.name, []))

    def firewall(self, name: str, parent: Resource, members: Sequence[str] | None) -> Firewall:
        """Return a host firewall for the machines named in `members`.

        If `members` is None, the firewall represents `cidr`. Without that setting, it represents every
        machine of the inventory that no earlier firewall has named.
        """
        self._firewall_members.update(members or ())
        if members is None and self.settings.cidr:
            return HostFirewall(name, self.name, [self.settings.cidr])
        others = [host for host in self.addresses if host not in self._firewall_members]
        ranges = self._ranges(others if members is None else members)
        self._member_ranges += ranges
        return HostFirewall(name, self.name, ranges)

    def node_ranges(self) -> list[Input[str]]:
        """Return `cidr` if it is set, or else a /32 CIDR for each machine of the inventory."""
        return [self.settings.cidr] if self.settings.cidr else self._ranges(list(self.addresses))

    def shared_address(self, name: str, parent: Resource, address: Input[str] | None) -> EndpointAddress:
        """Return `address` as the virtual IP address. Refuse it if it is missing or belongs to a machine."""
        if address is None or address in self.addresses.values():
            refuse(
                f"{name}.endpoint",
                "give a free address in the control nodes' network for them to share. "
                "Or use the kind bastion, or external with the address of the only control node",
            )
        return EndpointAddress(address, address)


class ExistingHosts(InventoryCloud):
    """A cloud of machines that you already have, which you list in an inventory.

    Each node uses the entry of `hosts` or `servers` that has its name. Rackwright checks a host, marks it as
    in use and installs a firewall on it. When the node is removed, Rackwright undoes its changes to the host,
    but leaves installed packages.

    `name` must be a valid host name label, and starts the names of the machines' Pulumi resources. `opts`
    holds the usual Pulumi resource options. The other keyword arguments are the settings in
    `ExistingHostsSettings`.
    """

    def __init__(
        self, name: str, *, opts: ResourceOptions | None = None, **arguments: Unpack[ExistingHostsArgs]
    ) -> None:
        settings = parse(ExistingHostsSettings, arguments, checked_name(name))
        super().__init__("ExistingHosts", name, settings, opts)
        self.adopts, self._wants_firewall = settings.adopt, settings.firewall_adopted

    def guard(self, host: Host, request: Request, *first: Script) -> Host:
        """Install the host firewall on a node. An adopted cluster gets it only on request."""
        if self._wants_firewall or not request.is_adopted:
            return super().guard(host, request, *first)
        if staged.previous_outputs(f"{self.name}-{host.name}:firewall"):
            refuse(
                f"{self.name}.firewall_adopted",
                f"{host.name} has the firewall already. Put this back to true",
            )
        return host


def _claim_script(node: str, owner: str, checks: Sequence[Script]) -> Script:
    """Return a script that runs the checks on a host, and claims it only if they all pass."""
    values = {name: value for check in checks for name, value in check.values.items()}
    claim = Script.packaged(
        "clouds/existing/scripts/claim.sh",
        CLAIMED_NODE=node,
        CLAIM_OWNER=owner,
        CHECKS=[check.text for check in checks],
        CHECK_VARIABLES=list(values),
    )
    return Script("", values).then(claim)


class _Claim(Reservation):
    """The reservation of a host that is already running. Booting it only claims it for the node."""

    def __init__(self, cloud: InventoryCloud, request: Request, node: NodePlan) -> None:
        parse(HostOptions, node.settings.cloud_options, f"{node.path}.cloud_options")
        for setting in node.settings.chosen("cloud_init", "volumes"):
            refuse(f"{node.path}.{setting}", "Rackwright does not boot an existing host. Use before_join")
        self._cloud, self._request, self._entry = cloud, request, cloud.settings.hosts[node.name]
        self.name, self.address = node.name, self._entry.private
        self._order = node.order
        inventory = Script.packaged(INVENTORY=list(cloud.addresses.values()))
        self._checks = [replace(inventory.then(check), settings=check.tracked) for check in request.preflight]

    def _claimed(self, name: str, options: ResourceOptions) -> Host:
        """Declare the steps that claim the host, manage its SSH keys and release it on deletion.

        The claim stores a random id on the host, so a new host key or address does not make it count as
        another machine.
        """
        cloud = self._cloud
        host = cloud.login_to(self.name, self._request.via)
        owner = "/".join(
            [pulumi.get_project(), pulumi.get_stack(), cloud.name, self._request.name, self.name]
        )
        script = _claim_script(self.name, owner, self._checks)
        in_order = ResourceOptions(parent=options.parent, **self._order.options())
        meaning = Meaning(
            name, create="takes {}", replace="resets {}", destructive=["replace"], is_machine=True
        )
        claim = staged.script_step(
            f"{name}:claim", host, script, triggers=[host.id], meaning=meaning, opts=in_order
        )
        host = replace(host, id=claim.stdout).after(claim)
        request = controller_step.Request("hosts.release", {"node": self.name, "claim_id": host.id})
        ending = "gives back {}, and resets it unless the whole cluster is let go"
        sentence = ending if self._request.is_adopted else "resets and gives back {}"
        meaning = destroys(sentence, name, is_machine=True)
        release = controller_step.ControllerDeleteStep(
            f"{name}:release", self.name, [host], request, triggers=[host.id], meaning=meaning, opts=options
        )
        return cloud.login.authorise(f"{name}:keys", host, self._request.parent, booted=False).after(release)

    def boot(self, data: BootData) -> Machine:
        request, name = self._request, f"{self._cloud.name}-{self.name}"
        if isinstance(data, Ipxe):
            refuse(
                f"{self._cloud.name}.hosts.{self.name}",
                "this distribution installs its own system. To have that disk wiped, move it to servers",
            )
        claimed = self._claimed(name, ResourceOptions(parent=request.parent))
        # Run the checks again. An earlier release claimed a host before it checked it, so a claim alone does
        # not prove that the host has passed.
        host = self._cloud.guard(claimed, request, *self._checks)
        self._cloud.claimed[self.name] = host
        return Machine(
            name=self.name,
            resource_name=name,
            id=host.id,
            address=self.address,
            public_address=self._entry.address,
            host=host,
            is_given=True,
            lasting_paths=["/"],
        )
