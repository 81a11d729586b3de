"""Machines that exist to be minions."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from pulumi import ComponentResource, Output, ResourceOptions

from rackwright.clouds.base import Request
from rackwright.clouds.boot import CloudInit
from rackwright.config import parse
from rackwright.config.types import Many
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import GroupArgs, SizedGroup, checked_name, plan_nodes
from rackwright.nodes import group
from rackwright.nodes.membership import CustomStep, Steps
from rackwright.nodes.roll import Roll
from rackwright.remote import Host
from rackwright.salt_master import SaltMaster
from rackwright.services.salt import programs
from rackwright.services.salt.settings import Role


class MinionPoolSettings(SizedGroup):
    roles: Many[Role] = ()
    """Each is a nodegroup."""
    before_join: Steps = ()
    """Your own steps."""


class MinionPoolArgs(GroupArgs, total=False):
    roles: Sequence[str]
    before_join: Sequence[CustomStep | Mapping[str, Any]]


class MinionPool(ComponentResource):
    """Like machines in the master's cloud, by count or by name, enrolled with the same roles."""

    nodes: Output[dict[str, str]]
    hosts: Mapping[str, Host]
    out_of_date: Output[dict[str, list[str]]]

    def __init__(
        self,
        name: str,
        *,
        master: SaltMaster,
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[MinionPoolArgs],
    ) -> None:
        settings = parse(MinionPoolSettings, arguments, checked_name(name))
        super().__init__("rackwright:index:MinionPool", name, None, opts)
        cloud, nodes = master.cloud, plan_nodes(name, settings)
        roll = Roll(
            cloud,
            name,
            self,
            nodes,
            after=master.in_service,
            replaced=settings.replace,
            max_unavailable=settings.max_unavailable,
        )
        request = Request(
            name=name,
            parent=self,
            nodes=roll.plans,
            firewalls=[master.guard(name, self, nodes, [])],
            via=master.route.jump,
            anti_affinity=settings.anti_affinity,
            preflight=[programs.check_minion(master.address)],
        )
        machines = [reservation.boot(CloudInit()) for reservation in cloud.reserve(request)]
        self.hosts = {
            each.name: group.prepare(each, cloud.site, [], self, settings.before_join) for each in machines
        }
        master.route.behind.extend(self.hosts.values())
        master.enrol(self, settings.roles)
        for each in machines:
            roll.record(each, self.hosts[each.name], master.minions[each.name].joined, role="minion")
        if dns:
            dns.add_addresses([(each.name, each.address) for each in machines], f"{name}.dns")

        self.nodes = group.addresses(machines)
        self.out_of_date = group.report_out_of_date(machines, self)
        self.register_outputs({"nodes": self.nodes, "out_of_date": self.out_of_date})
