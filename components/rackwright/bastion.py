"""The `Bastion` component: the single SSH entry point to a cloud's machines."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions
from pydantic import Field

from rackwright.clouds.base import Cloud, EndpointAddress, Machine, Request, Rule
from rackwright.clouds.boot import CloudInit
from rackwright.clouds.installer.netboot import PORT, TRAFFIC, Netboot, NetbootSettings
from rackwright.config import Model, parse, refuse
from rackwright.config.types import Address, Cidr, Deferred, Feature, Line, Many, NodeName
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import MachineArgs, MachineSettings, NodePlan, checked_name
from rackwright.model.traffic import BASTION, VRRP
from rackwright.nodes import group
from rackwright.nodes.roll import Roll
from rackwright.nodes.ssh_route import SshRoute
from rackwright.remote import Host, Script, openssh
from rackwright.services.dns.zone import add_own_record


class Standby(Model):
    """The settings of a bastion's second machine."""

    node: NodeName | None = None
    """The name of the second machine. The default is the first machine's name followed by `-2`."""
    address: Deferred[Address] | None = None
    """The address that keepalived moves between the two machines. On existing hosts, give a free address in
    their network. On OpenStack, give an existing floating IP, or leave this out to have one created.
    """


class BastionSettings(MachineSettings):
    """The settings of a `Bastion`."""

    allow_from: Annotated[Many[Deferred[Cidr]], Field(min_length=1)]
    """The CIDRs from which the bastion accepts SSH connections."""
    node: NodeName | None = None
    """The name of the bastion's machine. The default is the component's name."""
    dns_name: Line | None = None
    """The name of the bastion's record in its DNS zone. The default is the machine's name."""
    netboot: Feature[NetbootSettings] = None
    """Makes the bastion install Debian on other machines over the network. Give `true` for the defaults."""
    standby: Feature[Standby] = None
    """Adds a second machine, which takes over the endpoints of the kind `bastion` when the first is down.
    Steps always go through the first machine. Give `true` for the defaults.
    """


class BastionArgs(MachineArgs, total=False):
    """The keyword arguments of `Bastion`. `BastionSettings` describes them."""

    allow_from: Sequence[Input[str]]
    node: str
    dns_name: str
    netboot: bool | NetbootSettings | Mapping[str, Any]
    standby: bool | Standby | Mapping[str, Any]


class Bastion(ComponentResource):
    """A machine that accepts SSH only from `allow_from`, and through which every step reaches its node.

    `cloud` provides the machine. If you pass a zone as `dns`, the bastion adds a record for its public
    address there. `name` is also the machine's name unless you set `node`. The other keyword arguments, apart
    from Pulumi's `opts`, are the fields of `BastionSettings`.
    """

    address: Output[str]
    """The address at which you reach the bastion's first machine from outside."""
    private_address: Output[str]
    """The address at which the cloud's other machines reach the bastion's first machine."""
    host: Host
    """The SSH login to the first machine, for running steps of your own on it."""
    machines: list[tuple[Machine, Host]]
    """Each machine with its SSH login: the first, and then the standby if there is one."""
    shared: EndpointAddress | None
    """The address that the first machine shares with the standby, or None if there is no standby."""
    out_of_date: Output[dict[str, list[str]]]
    """Maps each machine that is out of date to the settings that have changed since it booted."""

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
        self.allow_from: Sequence[Input[str]] = settings.allow_from
        self.serves_an_api = False
        self._listeners: dict[int, str] = {}

        node = NodePlan(settings.node or name, settings, name)
        nodes, self.shared = [node], None
        if standby := settings.standby:
            nodes.append(
                NodePlan(standby.node or f"{node.name}-2", settings.model_copy(update={"volumes": {}}), name)
            )
            self.shared = cloud.shared_address(name, self, standby.address)
        self.firewall = cloud.firewall(name, self, [each.name for each in nodes])
        cloud.check_reachable(name, settings.allow_from)
        self.firewall.allow_ssh(settings.allow_from, self, is_entry=True)
        rules = group.resolve_rules(name, settings.rules, {})
        self.firewall.allow(name, [*rules, *([Rule(VRRP, self.firewall)] if standby else [])], self)
        self._boot(name, Roll(cloud, name, self, nodes))
        machine, self.host = self.machines[0]
        deleted_with_node = {volume.mount for volume in settings.volumes.values() if volume.delete_with_node}
        # The folders whose data outlives the first machine.
        self.kept_paths = [path for path in machine.lasting_paths if path not in deleted_with_node]
        if settings.netboot:
            self._serve_netboot(name, settings.netboot)

        self.address = Output.from_input(machine.public_address)
        self.private_address = Output.from_input(machine.address)
        add_own_record(dns, name, settings.dns_name, node.name, machine.public_address)
        self.out_of_date = group.report_out_of_date([each for each, _ in self.machines], self)
        self.register_outputs(
            {
                "address": self.address,
                "private_address": self.private_address,
                "out_of_date": self.out_of_date,
                "ssh_config": self.ssh_config,
                "known_hosts": self.known_hosts,
            }
        )

    def _boot(self, name: str, roll: Roll) -> None:
        """Boot and prepare the machines, and set `machines` and the SSH `route` that leads through them."""
        pairs = [self.shared.internal] if self.shared else []
        request = Request(
            name=name,
            parent=self,
            nodes=roll.plans,
            firewalls=[self.firewall],
            via=None,
            address_pairs=pairs,
        )
        script = Script.packaged("remote/scripts/sshd.sh", "remote/scripts/bastion.sh")
        booted = [reservation.boot(CloudInit()) for reservation in self.cloud.reserve(request)]
        self.machines = [(each, group.prepare(each, self.cloud.site, [script], self)) for each in booted]
        records = [roll.record(machine, host, publish=True, role=BASTION) for machine, host in self.machines]
        hosts = [host for _, host in self.machines]
        self.route = SshRoute(hosts[0], [self.firewall], behind=hosts[1:], ready=records[:1])

    def _serve_netboot(self, name: str, settings: NetbootSettings) -> None:
        """Set up the network installer on the bastion, and offer an install to each machine that it lists."""
        cloud, path, subnet = self.cloud, f"{name}.netboot", settings.network or self.cloud.subnet
        if not cloud.allows_netboot:
            refuse(path, f"{cloud.kind} lets no machine answer DHCP. Use Libvirt or ExistingHosts")
        if cloud.netboot:
            refuse(path, f"another Bastion serves {cloud.name} already")
        if not subnet:
            refuse(f"{path}.network", "give the cidr, gateway and dns_servers of the machines to install")
        if settings.machines and not cloud.login.public_keys:
            refuse(
                path, "an installed machine needs an SSH key to log in with. Give the cloud ssh.private_key"
            )
        self.claim_port(PORT, "netboot")
        opened = self.firewall.allow(f"{name}-netboot", [Rule(each, subnet.cidr) for each in TRAFFIC], self)
        cloud.netboot = Netboot(name, self, self.host.after(*opened), settings, subnet, cloud.site)
        user = cloud.login_user or "debian"
        for each, machine in settings.machines.items():
            cloud.netboot.offer(each, machine, self, user, cloud.login.public_keys, has_seed=False)

    @property
    def ssh_config(self) -> Output[str]:
        """An OpenSSH config for the bastion and for every node that has been declared behind it so far."""
        return openssh.ssh_config([self.host, *self.route.behind])

    @property
    def known_hosts(self) -> Output[str]:
        """An OpenSSH known_hosts file with the keys of the hosts in `ssh_config`."""
        return openssh.known_hosts([self.host, *self.route.behind])

    @property
    def private_key(self) -> Output[str] | None:
        """The private SSH key that logs in to the machines, as a secret. It is None with an SSH agent."""
        return self.cloud.login.private_key

    def open_ports(self, share: str, rules: Sequence[Rule], parent: Resource, advice: str) -> list[Resource]:
        """Open the TCP ports of a service that is about to be set up on the bastion.

        `share` names this set of rules within the bastion's firewall. The result is the resources that the
        service must wait for.

        A firewall on the host itself also closes the ports to everyone whom `rules` do not admit. Such a
        firewall therefore first checks that no other service listens on them, and fails with `advice` if one
        does.
        """
        ports = sorted({rule.traffic.port_text for rule in rules})
        check = Script.packaged("remote/scripts/ports-free.sh", PORTS=ports, ADVICE=advice)
        return self.firewall.allow(share, rules, parent, [check])

    def claim_port(self, port: int, cluster: str) -> None:
        """Reserve a port of the bastion for the component that is named `cluster`.

        The port is refused if SSH or another component uses it.
        """
        if (owner := self._listeners.setdefault(port, cluster)) != cluster or port == self.host.port:
            user = "SSH" if port == self.host.port else owner
            refuse(
                f"{cluster}.endpoint.port", f"{user} has port {port} of the bastion already. Choose another"
            )
