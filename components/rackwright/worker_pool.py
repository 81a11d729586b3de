"""A set of like workers."""

from collections.abc import Mapping
from typing import Unpack

from pulumi import ComponentResource, Output, ResourceOptions

from rackwright.config import parse
from rackwright.control_plane import ControlPlane
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import SizedGroup, checked_name
from rackwright.nodes import group
from rackwright.nodes.membership import MemberArgs, MemberSettings
from rackwright.remote import Host


class PoolSettings(MemberSettings, SizedGroup):
    pass


class WorkerPool(ComponentResource):
    """Workers, by count or by name. They are prepared while the control plane starts, and join together."""

    nodes: Output[dict[str, str]]
    """The address of each node, by its name."""
    hosts: Mapping[str, Host]
    out_of_date: Output[dict[str, list[str]]]

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[MemberArgs],
    ) -> None:
        settings = parse(PoolSettings, arguments, checked_name(name))
        super().__init__("rackwright:index:WorkerPool", name, None, opts)
        pool = control_plane.builder.add_pool(name, self, settings, dns)
        self.group = pool

        self.nodes = group.addresses(pool.machines)
        self.hosts = pool.hosts
        self.out_of_date = group.report_out_of_date(pool.machines, self)
        self.register_outputs({"nodes": self.nodes, "out_of_date": self.out_of_date})
