"""The `WorkerPool` component: a group of a cluster's workers that share their settings."""

from collections.abc import Mapping
from typing import Unpack

from pulumi import ComponentResource, Output, ResourceOptions

from rackwright.config import parse
from rackwright.control_plane import ControlPlane
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import SizedGroup, checked_name, plan_nodes
from rackwright.nodes import group
from rackwright.nodes.membership import MemberArgs, MemberSettings
from rackwright.remote import Host
from rackwright.state.moves import refuse_renamed_pool


class PoolSettings(MemberSettings, SizedGroup):
    """The settings of a `WorkerPool`. They must include `count` or `nodes`."""


class WorkerPool(ComponentResource):
    """A group of worker nodes that share their settings, given by `count` or by name in `nodes`.

    The workers join the cluster of `control_plane`, and use its cloud and its bastion. They are prepared
    while the control plane starts, and then join in parallel. If you pass a zone as `dns`, each node gets a
    record for its private address there. The other keyword arguments, apart from Pulumi's `opts`, are the
    fields of `PoolSettings`.
    """

    nodes: Output[dict[str, str]]
    """The private address of each node, by its name."""
    hosts: Mapping[str, Host]
    """The SSH login to each node, by its name. A machine that offers no SSH is left out."""
    out_of_date: Output[dict[str, list[str]]]
    """Maps each node that is out of date to the settings that have changed since it booted."""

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
        nodes = [node.name for node in plan_nodes(name, settings)]
        refuse_renamed_pool(control_plane.builder.cloud.name, name, nodes, opts)
        super().__init__("rackwright:index:WorkerPool", name, None, opts)
        pool = control_plane.builder.add_pool(name, self, settings, dns)
        self.group = pool

        self.nodes = group.addresses(pool.machines)
        self.hosts = pool.hosts
        self.out_of_date = group.report_out_of_date(pool.machines, self)
        self.register_outputs({"nodes": self.nodes, "out_of_date": self.out_of_date})
