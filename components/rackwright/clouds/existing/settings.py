"""The inventory."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypedDict

from pulumi import Input
from pydantic import Field, model_validator

from rackwright.clouds.installer.netboot import BareMachine
from rackwright.config import Model
from rackwright.config.keys import Certificates, HostKey
from rackwright.config.types import (
    Address,
    Cidr,
    Deferred,
    Domain,
    Line,
    Name,
    Port,
    Url,
    User,
    is_address,
    overlap,
)
from rackwright.model.node_plan import refuse_repeats
from rackwright.remote.login import Ssh
from rackwright.remote.site import Site


class HostOptions(Model):
    """What `cloud_options` holds on existing hosts: nothing."""


class InventoryEntry(Model):
    address: Deferred[Domain]
    host_key: Deferred[HostKey]
    """Its /etc/ssh/ssh_host_ed25519_key.pub."""
    private_address: Deferred[Address] | None = None
    """As the other hosts reach it. By default `address`."""
    user: User | None = None
    port: Port = 22

    @model_validator(mode="after")
    def _has_a_number(self) -> Self:
        if self.private_address is None and isinstance(self.address, str) and not is_address(self.address):
            raise ValueError(
                f"{self.address} is not an IPv4 address. Add private_address, with the one it stands for"
            )
        return self

    @property
    def private(self) -> Input[str]:
        return self.address if self.private_address is None else self.private_address


class Redfish(Model):
    url: Url
    """Of the controller, or of one of its systems: https://bmc/redfish/v1/Systems/1."""
    user: Deferred[Line]
    password: Deferred[Line]
    ca_certificates: Certificates | None = None
    insecure: bool = False
    """Takes any certificate."""


class PhysicalServer(BareMachine):
    redfish: Redfish | None = None
    """Without it, someone must boot the server from the network."""


class InventorySettings(Model):
    hosts: Annotated[dict[Name, InventoryEntry], Field(min_length=1)]
    """Machines that run already. A node takes the one that has its name."""
    servers: dict[Name, PhysicalServer] = Field(default_factory=dict)
    """Those that a distribution installs its own system on, from the bastion."""
    cidr: Cidr | None = None
    """A range in which only the cluster's hosts lie. With it, a new worker changes no other firewall."""
    ssh: Ssh = Ssh()
    site: Site = Site()

    def check_ranges(self, more: Mapping[str, str]) -> None:
        refuse_repeats([*self.hosts, *self.servers, *more])
        known = {name: host.private for name, host in self.hosts.items()}
        known |= {name: server.address for name, server in self.servers.items()} | dict(more)
        refuse_repeats([address for address in known.values() if isinstance(address, str)])
        for name, address in known.items():
            if self.cidr and isinstance(address, str) and not overlap(address, self.cidr):
                raise ValueError(f"{name} has the address {address}, outside cidr {self.cidr}. Widen it")


class ExistingHostsSettings(InventorySettings):
    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.ssh.public_keys:
            raise ValueError("Leave out ssh.public_keys: the logins of existing hosts are not changed")
        self.check_ranges({})
        return self


class ExistingHostsArgs(TypedDict, total=False):
    hosts: Mapping[str, InventoryEntry | Mapping[str, Any]]
    servers: Mapping[str, PhysicalServer | Mapping[str, Any]]
    cidr: str
    ssh: Ssh | Mapping[str, Any]
    site: Site | Mapping[str, Any]
