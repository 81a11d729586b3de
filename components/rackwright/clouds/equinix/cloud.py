"""The EquinixMetal cloud, with its project, SSH key and block of public addresses."""

from collections.abc import Sequence
from typing import Any, Unpack

import pulumi_equinix_metal as metal
from pulumi import Input, Output, ProviderResource, Resource, ResourceOptions

from rackwright.clouds.base import EndpointAddress, Firewall, Peer, Request, Reservation
from rackwright.clouds.boot import CloudInit, Ipxe
from rackwright.clouds.equinix.device import DeviceReservation, MetalCloud
from rackwright.clouds.equinix.settings import EquinixArgs, EquinixSettings
from rackwright.clouds.existing.firewall import HostFirewall
from rackwright.config import parse, refuse
from rackwright.model.node_plan import checked_name
from rackwright.remote.login import Login
from rackwright.state.history import keep_fixed

_ANY_TYPE = "equinix-metal:index:Resource"


class _PublicFirewall(HostFirewall):
    """A host firewall that restricts SSH on every machine, because all of them have public addresses."""

    def allow_ssh(self, peers: Sequence[Peer], parent: Resource, *, is_entry: bool) -> None:
        super().allow_ssh(peers, parent, is_entry=True)


class EquinixMetal(MetalCloud):
    """A cloud of bare-metal machines in one Equinix Metal metro. The service closed on 2026-06-30.

    The machines reach each other at public addresses from one reserved block, and each runs a host firewall.
    A replacement machine gets a new address.

    `name` must be a valid host name label, and starts each device's name. `opts` holds the usual Pulumi
    resource options, and may carry an Equinix Metal provider. The other keyword arguments are the settings in
    `EquinixSettings`.
    """

    boots = (CloudInit, Ipxe)
    keeps_addresses = False

    project_id: Output[str]
    """The id of the project that holds the machines, whether it was given or created."""

    def __init__(
        self, name: str, *, opts: ResourceOptions | None = None, **arguments: Unpack[EquinixArgs]
    ) -> None:
        self.settings = settings = parse(EquinixSettings, arguments, checked_name(name))
        super().__init__("EquinixMetal", name, settings.site, opts)
        self._metal = self.get_provider(_ANY_TYPE) or self._own_provider()
        self.login = Login(name, settings.ssh, self, generates=True)
        self.project_id = Output.from_input(
            self._project() if settings.project_id is None else settings.project_id
        )
        self.key = metal.ProjectSshKey(
            f"{name}:project-key",
            name=name,
            project_id=self.project_id,
            public_key=self.login.public_keys[0],
            opts=self.options(self),
        )
        self.block = metal.ReservedIpBlock(
            f"{name}:addresses",
            project_id=self.project_id,
            metro=settings.metro,
            quantity=settings.addresses,
            type="public_ipv4",
            description=f"Made by Rackwright for {name}",
            opts=self.options(self, ignore_changes=["metro", "projectId", "quantity"]),
        )
        fixed: dict[str, Input[str]] = {
            "metro": settings.metro,
            "addresses": str(settings.addresses),
            "project_id": self.project_id,
        }
        keep_fixed(
            f"{name}:fixed-place", {f"{name}.{key}": each for key, each in fixed.items()}, self, [self.block]
        )
        self._machines_left = settings.addresses // 2
        self.register_outputs({"project_id": self.project_id})

    def _own_provider(self) -> ProviderResource | None:
        """Return a provider for `auth_token`, or None for Pulumi's default, which reads METAL_AUTH_TOKEN."""
        if (token := self.settings.auth_token) is None:
            return None
        return metal.Provider(self.name, auth_token=Output.secret(token), opts=ResourceOptions(parent=self))

    def _project(self) -> Output[str]:
        organization = self.settings.organization_id
        return metal.Project(
            f"{self.name}:project", name=self.name, organization_id=organization, opts=self.options(self)
        ).id

    def options(self, parent: Resource, **others: Any) -> ResourceOptions:
        """Return resource options with this parent, and with its provider or else the cloud's."""
        return ResourceOptions(
            parent=parent, provider=parent.get_provider(_ANY_TYPE) or self._metal, **others
        )

    def _reserve(self, request: Request) -> list[Reservation]:
        self._machines_left -= len(request.nodes)
        if self._machines_left < 0:
            size = self.settings.addresses
            refuse(
                f"{self.name}.addresses",
                f"{size} addresses hold {size // 2} machines. Declare fewer, or more addresses",
            )
        return [DeviceReservation(self, request, node) for node in request.nodes]

    def firewall(self, name: str, parent: Resource, members: Sequence[str] | None) -> Firewall:
        """Return a host firewall. As the peer of a rule, it represents the whole reserved block."""
        return _PublicFirewall(name, self.name, self.node_ranges())

    def node_ranges(self) -> list[Input[str]]:
        """Return the CIDR of the reserved block of public addresses."""
        return [self.block.cidr_notation]

    def shared_address(self, name: str, parent: Resource, address: Input[str] | None) -> EndpointAddress:
        """Refuse a virtual IP address. Moving one would need BGP, which Rackwright does not support."""
        refuse(
            name,
            "on Equinix Metal only BGP moves an address, and Rackwright does not speak it. "
            "Use one Bastion, and the endpoint bastion or external",
        )
