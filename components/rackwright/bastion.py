"""The one SSH entry."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

from pulumi import ComponentResource, Input, Output, ResourceOptions
from pydantic import Field

from rackwright import group
from rackwright.clouds.base import Cloud, Request, Rule
from rackwright.clouds.boot import CloudInit
from rackwright.config import parse, refuse
from rackwright.config.types import Cidr, Deferred, Feature, Line, Many, Name
from rackwright.dns_zone import DnsZone, add_own_record
from rackwright.entry import Entry, JumpHost
from rackwright.installer.netboot import PORT, TRAFFIC, Netboot, NetbootSettings
from rackwright.node_plan import MachineArgs, MachineSettings, NodePlan, checked_name
from rackwright.remote import Host, Script, openssh
from rackwright.roll import Roll
from rackwright.traffic import BASTION


class BastionSettings(MachineSettings):
    allow_from: Annotated[Many[Deferred[Cidr]], Field(min_length=1)]
    node: Name | None = None
    """The machine's name. By default the component's."""
    dns_name: Line | None = None
    """Its name in the zone `dns`. By default the machine's."""
    netboot: Feature[NetbootSettings] = None


class BastionArgs(MachineArgs, total=False):
    allow_from: Sequence[Input[str]]
    node: str
    dns_name: str
    netboot: bool | NetbootSettings | Mapping[str, Any]


class Bastion(ComponentResource):
    """A machine that takes SSH from `allow_from` alone, and through which every step reaches its node."""

    address: Output[str]
    private_address: Output[str]
    host: Host
    out_of_date: Output[dict[str, list[str]]]

    def __init__(
        self,
        name: str,
        *,
        cloud: Cloud,
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[BastionArgs],
    ) -> None:
        settings = parse(BastionSettings, arguments, checked_name(name))
        super().__init__("rackwright:index:Bastion", name, None, opts)
        self.cloud = cloud
        self.allow_from = settings.allow_from
        self._listeners: dict[int, str] = {}

        node = NodePlan(settings.node or name, settings, name)
        self.firewall = cloud.firewall(name, self, [node.name])
        self.firewall.allow_ssh(settings.allow_from, self, is_entry=True)
        self.firewall.allow(name, group.resolve_rules(name, settings.rules, {}), self)
        roll = Roll(cloud, name, self, [node])
        (seat,) = cloud.reserve(
            Request(name=name, parent=self, nodes=roll.plans, firewalls=[self.firewall], via=None)
        )
        machine = seat.boot(CloudInit())
        script = Script.packaged("remote/scripts/sshd.sh", "scripts/bastion.sh")
        self.host = group.prepare(machine, cloud.site, [script], self)
        self.entry = Entry(
            self.host, [self.firewall], ready=[roll.record(machine, self.host, publish=True, role=BASTION)]
        )
        if settings.netboot:
            self._serve_netboot(name, settings.netboot)

        self.address = Output.from_input(machine.public_address)
        self.private_address = Output.from_input(machine.address)
        add_own_record(dns, name, settings.dns_name, node.name, machine.public_address)
        self.out_of_date = group.report_out_of_date([machine], self)
        self.register_outputs(
            {
                "address": self.address,
                "private_address": self.private_address,
                "out_of_date": self.out_of_date,
                "ssh_config": self.ssh_config,
                "known_hosts": self.known_hosts,
            }
        )

    def _serve_netboot(self, name: str, settings: NetbootSettings) -> None:
        cloud, path, subnet = self.cloud, f"{name}.netboot", settings.network or self.cloud.subnet
        if not cloud.allows_netboot:
            refuse(path, f"{cloud.kind} lets no machine answer DHCP. Use Libvirt or ExistingHosts")
        if cloud.netboot:
            refuse(path, f"another Bastion serves {cloud.name} already")
        if not subnet:
            refuse(f"{path}.network", "give the cidr, gateway and dns_servers of the machines to install")
        if settings.machines and not cloud.login.public_keys:
            refuse(path, "an installed machine needs a key to let in. Give the cloud ssh.private_key")
        self.claim_port(PORT, "netboot")
        opened = self.firewall.allow(f"{name}-netboot", [Rule(each, subnet.cidr) for each in TRAFFIC], self)
        cloud.netboot = Netboot(name, self, self.host.after(*opened), settings, subnet)
        user = cloud.login_user or "debian"
        for each, machine in settings.machines.items():
            cloud.netboot.offer(each, machine, self, user, cloud.login.public_keys, has_seed=False)

    @property
    def ssh_config(self) -> Output[str]:
        """For the bastion and every node declared behind it so far."""
        return openssh.ssh_config([self.host, *self.entry.behind])

    @property
    def known_hosts(self) -> Output[str]:
        return openssh.known_hosts([self.host, *self.entry.behind])

    @property
    def private_key(self) -> Output[str] | None:
        """A secret, or None if logins go through an SSH agent."""
        return self.cloud.login.private_key

    def claim_port(self, port: int, cluster: str) -> None:
        if (owner := self._listeners.setdefault(port, cluster)) != cluster or port == self.host.port:
            user = "SSH" if port == self.host.port else owner
            refuse(
                f"{cluster}.endpoint.port", f"{user} has port {port} of the bastion already. Choose another"
            )


def way_in(bastion: Bastion | JumpHost | None, cloud: Cloud, allow_from: Sequence[Input[str]]) -> Entry:
    if isinstance(bastion, Bastion):
        return bastion.entry
    return bastion.entry(cloud.login) if bastion else Entry(None, allow_from)
