"""Declares a server's Neutron ports."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output
from pulumi_openstack import networking

from rackwright.clouds.base import Request
from rackwright.clouds.openstack.lookup import Attachment
from rackwright.clouds.openstack.network import NodeNetwork
from rackwright.clouds.openstack.project import Project
from rackwright.clouds.openstack.security_group import SecurityGroup
from rackwright.clouds.openstack.settings import ServerOptions
from rackwright.config import refuse
from rackwright.model.outputs import derive, once_declared


def _extra_networks(network: NodeNetwork, asked: Sequence[Attachment]) -> dict[str, Attachment]:
    """Return a machine's additional networks, keyed by the last part of each port's resource name.

    The key is the id of the subnet or network, so adding or removing another network does not change it. An
    id that is an Output is keyed by its position instead.
    """
    named: dict[str, Attachment] = {}
    for position, each in enumerate([*network.others, *asked]):
        key = each.subnet_id or each.network_id
        if key not in (network.primary.network_id, network.primary.subnet_id):
            named.setdefault(key if isinstance(key, str) else f"output.{position + 1}", each)
    return named


def _address_pairs(project: Project, network: NodeNetwork, request: Request) -> Any:
    """Return the allowed address pairs of a machine's first port."""

    def pairs(addresses: Sequence[Input[str]]) -> list[dict[str, Input[str]]]:
        if addresses and network.primary.foreign and not project.settings.address_pairs_allowed:
            refuse(
                f"{project.name}.network",
                "it belongs to another project, so Neutron's default policy refuses the allowed address "
                "pairs that a floating-ip endpoint and a routed CNI need. Choose another endpoint (octavia, "
                "bastion or external) or CNI, or set address_pairs_allowed if your site permits them",
            )
        return [{"ip_address": address} for address in addresses]

    known, later = pairs(request.address_pairs), request.shared_addresses
    return once_declared(lambda: known + pairs(later.read())) if later else known


def declare_ports(
    project: Project, network: NodeNetwork, request: Request, name: str, options: ServerOptions, path: str
) -> list[networking.Port]:
    """Declare a machine's ports, one for each of its networks. The first is on the cloud's own network."""
    lookup = project.lookup
    asked = [
        found
        for index, reference in enumerate(options.networks)
        for found in lookup.networks(reference, f"{path}.networks[{index}]")
    ]
    groups: list[Input[str]] = [each.id for each in request.firewalls if isinstance(each, SecurityGroup)]
    for index, reference in enumerate(options.security_groups):
        groups += lookup.security_groups(reference, f"{path}.security_groups[{index}]")
    if not network.primary.port_security:
        refuse(
            f"{project.name}.network", "it has port security off, so no security group could guard a machine"
        )

    def port(resource_name: str, where: Attachment, pairs: Any) -> networking.Port:
        return networking.Port(
            resource_name,
            **project.name_and_tags(name, options.tags),
            network_id=where.network_id,
            fixed_ips=[{"subnet_id": where.subnet_id}] if where.subnet_id else None,
            security_group_ids=derive(groups, lambda ids: sorted(set(ids))) if where.port_security else None,
            allowed_address_pairs=pairs,
            opts=project.options(request.parent, ignore_changes=["networkId", "fixedIps"]),
        )

    return [
        port(f"{name}:port", network.primary, _address_pairs(project, network, request)),
        *(port(f"{name}:port:{key}", where, []) for key, where in _extra_networks(network, asked).items()),
    ]


def first_ipv4(port: networking.Port) -> Output[str]:
    return port.all_fixed_ips.apply(lambda addresses: next(each for each in addresses if ":" not in each))
