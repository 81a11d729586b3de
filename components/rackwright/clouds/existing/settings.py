"""The inventory."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypedDict

from pulumi import Input
from pydantic import Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.keys import HostKey
from rackwright.config.types import Address, Cidr, Deferred, Domain, Name, Port, User, is_address, overlap
from rackwright.login import Ssh
from rackwright.node_plan import refuse_repeats
from rackwright.site import Site


class HostOptions(Model):
    """What `cloud_options` holds on existing hosts: nothing."""


class InventoryEntry(Model):
    address: Deferred[Domain]
    host_key: Deferred[HostKey]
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


class InventorySettings(Model):
    hosts: Annotated[dict[Name, InventoryEntry], Field(min_length=1)]
    cidr: Cidr | None = None
    """A range in which only the cluster's hosts lie. With it, a new worker changes no other firewall."""
    ssh: Ssh = Ssh()
    site: Site = Site()

    @field_validator("hosts")
    @classmethod
    def _distinct(cls, hosts: dict[str, InventoryEntry]) -> dict[str, InventoryEntry]:
        refuse_repeats([host.private for host in hosts.values() if isinstance(host.private, str)])
        return hosts

    def check_ranges(self, more: Mapping[str, str]) -> None:
        for name, address in {**{name: host.private for name, host in self.hosts.items()}, **more}.items():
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
    cidr: str
    ssh: Ssh | Mapping[str, Any]
    site: Site | Mapping[str, Any]
