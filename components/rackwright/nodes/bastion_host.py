"""What clusters and services need from the `Bastion` component, which is in a layer above them."""

from collections.abc import Sequence
from typing import Protocol

from pulumi import Input, Output, Resource

from rackwright.clouds.base import Cloud, EndpointAddress, Firewall, Machine, Rule
from rackwright.nodes.ssh_route import JumpHost, SshRoute
from rackwright.remote import Host


class BastionHost(Protocol):
    """A bastion that Rackwright manages, and on which it may therefore run services."""

    cloud: Cloud
    host: Host
    address: Output[str]
    private_address: Output[str]
    machines: list[tuple[Machine, Host]]
    """The bastion's machine with its host, followed by the standby if there is one."""
    shared: EndpointAddress | None
    """The address that the bastion and its standby share, or None without a standby."""
    serves_an_api: bool
    """Whether a cluster's endpoint has set keepalived up to hold `shared`."""
    firewall: Firewall
    route: SshRoute
    allow_from: Sequence[Input[str]]
    kept_paths: list[str]
    """The folders whose data outlives the bastion's machine."""

    def claim_port(self, port: int, cluster: str) -> None:
        """Reserve a TCP port for a cluster's endpoint. Refuse it if SSH or another cluster has the port."""

    def open_ports(self, share: str, rules: Sequence[Rule], parent: Resource, advice: str) -> list[Resource]:
        """Add firewall rules, named `share`, for a service that is about to be set up on the bastion.

        With a firewall on the host itself, this fails with `advice` if another service uses one of the ports.
        """


def route_through(
    bastion: BastionHost | JumpHost | None, cloud: Cloud, allow_from: Sequence[Input[str]]
) -> SshRoute:
    """Return the SSH route to a component's nodes. With no bastion, it leads directly from `allow_from`."""
    if bastion is None:
        return SshRoute(None, allow_from)
    return bastion.route(cloud.login) if isinstance(bastion, JumpHost) else bastion.route
