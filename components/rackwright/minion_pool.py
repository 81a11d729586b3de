"""The `MinionPool` component: a group of machines that are created to be Salt minions."""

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
from rackwright.state.moves import refuse_renamed_pool


class MinionPoolSettings(SizedGroup):
    """The settings of a `MinionPool`. They must include `count` or `nodes`."""

    roles: Many[Role] = ()
    """The roles of every minion in the pool. Each role becomes a Salt nodegroup."""
    before_join: Steps = ()
    """Your own bash steps, which run as root on each machine before it is enrolled as a minion."""


class MinionPoolArgs(GroupArgs, total=False):
    """The keyword arguments of `MinionPool`. `MinionPoolSettings` describes them."""

    roles: Sequence[str]
    before_join: Sequence[CustomStep | Mapping[str, Any]]


class MinionPool(ComponentResource):
    """A group of Salt minions that share their settings and roles, given by `count` or by name in `nodes`.

    The machines are created in the cloud of `master`, and enrolled with that master. If you pass a zone as
    `dns`, each node gets a record for its private address there. The other keyword arguments, apart from
    Pulumi's `opts`, are the fields of `MinionPoolSettings`.
    """

    nodes: Output[dict[str, str]]
    """The private address of each node, by its name. The name is also the minion's id."""
    hosts: Mapping[str, Host]
    """The SSH login to each node, by its name."""
    out_of_date: Output[dict[str, list[str]]]
    """Maps each node that is out of date to the settings that have changed since it booted."""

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
        cloud, nodes = master.cloud, plan_nodes(name, settings)
        refuse_renamed_pool(cloud.name, name, [node.name for node in nodes], opts)
        super().__init__("rackwright:index:MinionPool", name, None, opts)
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
