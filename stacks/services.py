"""What every program may have beside its cluster: DNS zones, certificates and a Salt fleet."""

from collections.abc import Container, Mapping, Sequence
from typing import Self

import pulumi
from pydantic import Field, model_validator

from rackwright import Bastion, CertBot, DnsZone, Host, MinionPool, SaltMaster
from rackwright.config import refuse
from rackwright.config.files import mapping_or_file
from rackwright.config.types import Keyed, Many, Name, NodeName, given_items
from rackwright.minion_pool import MinionPoolSettings
from rackwright.model.node_plan import MOST_NODES, refuse_repeats, too_many
from rackwright.remote import openssh
from rackwright.remote.host import HasHost, HasHosts, hosts_of
from rackwright.services.certificates.settings import CertBotSettings
from rackwright.services.salt.settings import Role, SaltMasterSettings
from stacks import config, zones
from stacks.environment import Environment

MASTER = "salt"
"""The name of a stack's `SaltMaster` component."""


class Master(SaltMasterSettings):
    """The `salt_master` section: the component's settings, and those that replace calls of its methods."""

    highstate: bool = False
    """Whether `pulumi up` applies the highstate on all minions. It is applied again when the source, the
    minions or their roles change, and it needs `source`.
    """
    enrol: Keyed[NodeName, Many[Role]] = Field(default_factory=dict)
    """Other machines of this stack to enrol as minions. It maps the name of a component or node to its roles,
    or is a list of names that get no roles.
    """

    @classmethod
    def expand(cls, data: object) -> object:
        """Accept a list of names as `enrol`, and a name without a value, for minions that have no roles."""
        if not isinstance(data, Mapping) or not (enrol := mapping_or_file(data.get("enrol"))):
            return data
        roles = enrol if isinstance(enrol, Mapping) else dict.fromkeys(map(str, given_items(enrol)))
        return {**data, "enrol": {name: own or () for name, own in roles.items()}}


class Certificates(CertBotSettings):
    """One section under `certbot`: the component's settings, and the host that it runs on."""

    host: NodeName | None = None
    """The name of the node, or of a component with one node, on which certbot runs. The default is the Salt
    master if there is one, and otherwise the bastion.
    """


class WithServices(Environment):
    """The config of a program that may have DNS zones, certificates and a Salt fleet."""

    dns: Keyed[Name, zones.Zone] = Field(default_factory=dict)
    """The DNS zones in which the stack keeps records, each under a name of your choice."""
    salt_master: Master | None = None
    """A Salt master for the stack's machines. The component is named `salt`."""
    minions: Keyed[Name, MinionPoolSettings] = Field(default_factory=dict)
    """The pools of machines to create as Salt minions, by name. They need a `salt_master`."""
    certbot: Keyed[Name, Certificates] = Field(default_factory=dict)
    """The `CertBot` components, by name. Each gets TLS certificates on one host and keeps them renewed."""

    def _count_nodes(self) -> int:
        return sum(pool.planned_count for pool in self.minions.values())

    @model_validator(mode="after")
    def _services_fit(self) -> Self:
        refuse_repeats([".".join(filter(None, (zone.subdomain, zone.domain))) for zone in self.dns.values()])
        refuse_repeats([name for zone in self.dns.values() for name in zone.components])
        if self.minions and not self.salt_master:
            raise ValueError("Minions need a salt_master")
        if (nodes := self._count_nodes()) > MOST_NODES:
            raise ValueError(too_many(nodes))
        return self


def _full_or_short(name: str, known: Container[str]) -> str | None:
    """Return a name if it is known, or else the first label of a fully qualified one if that is known."""
    return next((each for each in (name, name.partition(".")[0]) if each in known), None)


class Services:
    """Declares everything in a stack other than its cluster, in two stages.

    Create it before the cluster: that declares the zones, the cloud, the bastion, the Salt master and its
    pools. Call `finish` after the cluster, whose nodes may be minions or have dynamic records or
    certificates.
    """

    def __init__(self, stack: WithServices) -> None:
        self._stack = stack
        self._zones = zones.declare(stack.dns)
        self._default_zones: dict[str, DnsZone] = {}
        self._components: dict[str, list[Host]] = {}
        self._master: SaltMaster | None = None
        self.cloud, self.bastion = stack.declare(self.zone_of("bastion"))
        if isinstance(self.bastion, Bastion):
            self.add("bastion", self.bastion)
        if stack.salt_master:
            self._declare_fleet(stack.salt_master)

    def zone_of(self, component: str) -> DnsZone | None:
        """Return the zone for a component's records: the one that lists it, or else that of `put_in_zone`."""
        holding = (name for name, zone in self._stack.dns.items() if component in zone.components)
        return self._zones.get(next(holding, "")) or self._default_zones.get(component)

    @property
    def zones(self) -> list[DnsZone]:
        return list(self._zones.values())

    def put_in_zone(self, component: str, domain: str) -> None:
        """Make the most specific zone that contains `domain` the default zone for a component's records."""
        if holding := [zone for zone in self.zones if zone.holds(domain)]:
            self._default_zones[component] = max(holding, key=lambda zone: len(zone.domain))

    def add(self, name: str, component: HasHost | HasHosts) -> None:
        """Register a component's hosts, so that the config can name them and `ssh_config` includes them."""
        self._components[name] = hosts_of(component)

    def _declare_fleet(self, settings: Master) -> None:
        arguments = config.arguments(settings, SaltMasterSettings)
        master = SaltMaster(
            MASTER, cloud=self.cloud, bastion=self.bastion, dns=self.zone_of(MASTER), **arguments
        )
        self._master = master
        self.add(MASTER, master)
        pools = {
            name: MinionPool(name, master=master, dns=self.zone_of(name), **config.arguments(pool))
            for name, pool in self._stack.minions.items()
        }
        for name, pool in pools.items():
            self.add(name, pool)
        pulumi.export("salt_master", master.address)
        pulumi.export("salt_fingerprint", master.fingerprint)
        pulumi.export("minions", {name: pool.nodes for name, pool in pools.items()})

    @property
    def _hosts(self) -> dict[str, Host]:
        """All registered hosts, by name.

        If two components have the same host, the first wins. A bastion that is also the Salt master therefore
        counts as the bastion, and steps on it do not wait for Salt.
        """
        by_name: dict[str, Host] = {}
        for hosts in self._components.values():
            for host in hosts:
                by_name.setdefault(host.name, host)
        return by_name

    def _hosts_named(self, name: str, path: str) -> Sequence[Host]:
        """Return the hosts of the component or node of this name. If both exist, the component wins."""
        return self._known[self.resolve(name, config.root() + path)]

    @property
    def _known(self) -> dict[str, list[Host]]:
        return {**{node: [host] for node, host in self._hosts.items()}, **self._components}

    def resolve(self, name: str, path: str) -> str:
        """Return the name by which the stack knows a node or component, or refuse the setting at `path`."""
        if not (found := _full_or_short(name, self._known)):
            refuse(path, f"this stack has no {name}. Use one of: {', '.join(self._known)}")
        return found

    def _single_host(self, name: str, path: str) -> Host:
        """Return the only host of a component or node, and refuse a component that does not have
        exactly one.
        """
        if len(hosts := self._hosts_named(name, path)) != 1:
            refuse(config.root() + path, f"{name} has {len(hosts)} nodes. Name one node")
        return hosts[0]

    def _enrol(self, master: SaltMaster, members: Mapping[str, Sequence[str]]) -> None:
        """Enrol each host that `members` names once, with the roles of its own entry and its component's."""
        roles: dict[str, list[str]] = {}
        for name, own in members.items():
            for host in self._hosts_named(name, "salt_master.enrol"):
                roles.setdefault(host.name, []).extend(own)
        for name, own in roles.items():
            master.enrol(self._hosts[name], own)

    def _certbot(self, name: str, settings: Certificates) -> CertBot:
        host = self._single_host(
            settings.host or (MASTER if self._master else "bastion"), f"certbot.{name}.host"
        )
        # Given the SaltMaster rather than its host, a CertBot delivers the certificates to minions.
        runner = self._master if self._master and host.name == self._master.host.name else host
        arguments = config.arguments(settings, CertBotSettings)
        if runner is self._master and settings.certificates:
            hosts = self._hosts
            named = [(_full_or_short(key, hosts) or key, each) for key, each in settings.certificates.items()]
            # If two full names share their first label, they stay as they are, and CertBot refuses them.
            if len(dict(named)) == len(named):
                arguments["certificates"] = dict(named)
        return CertBot(name, host=runner, dns=self.zones, **arguments)

    def finish(self, hostless: Sequence[str] = ()) -> None:
        """Declare the other minions, dynamic records, certificates and highstate, and export the SSH files.

        `hostless` names the program's components without hosts, which a zone's `components` may also list.
        """
        stack = self._stack
        if self._master and stack.salt_master:
            self._enrol(self._master, stack.salt_master.enrol)
        known = [*self._components, *hostless]
        for name, zone in stack.dns.items():
            for unknown in set(zone.components) - set(known):
                refuse(
                    f"{config.root()}dns.{name}.components",
                    f"this stack has no {unknown}. Use: {', '.join(known)}",
                )
            for host, records in zone.dynamic.items():
                self._zones[name].add_dynamic(
                    self._single_host(host, f"dns.{name}.dynamic"), records, zone.schedule
                )
        bots = {name: self._certbot(name, settings) for name, settings in stack.certbot.items()}
        if private := {
            name: bot.ca_certificate for name, bot in bots.items() if bot.ca_certificate is not None
        }:
            pulumi.export("ca_certificates", private)
        if self._master and stack.salt_master and stack.salt_master.highstate:
            self._master.highstate()
        pulumi.export("ssh_config", openssh.ssh_config(self._hosts.values()))
        pulumi.export("known_hosts", openssh.known_hosts(self._hosts.values()))
