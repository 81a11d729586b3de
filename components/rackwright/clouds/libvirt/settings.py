"""Hypervisors, and the guests on them."""

from collections.abc import Mapping
from ipaddress import IPv4Address
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rackwright.clouds.existing.settings import ExistingHostsArgs, InventorySettings
from rackwright.config import Model
from rackwright.config.types import Address, Feature, Interface, Line, Name, Positive, Text, Url, matching
from rackwright.model.node_plan import refuse_repeats
from rackwright.model.subnet import Mac, Subnet

PXE = "pxe"
_Checksum = Annotated[
    Text, matching(r"[0-9a-f]{64}|[0-9a-f]{128}", "Give a SHA-256 or SHA-512 in hex", str.lower)
]


class Network(Subnet):
    bridge: Interface
    """On the hypervisor."""
    open_vswitch: bool = False
    vlan: Annotated[int, Field(ge=1, le=4094)] | None = None
    """A tag, with `open_vswitch`."""

    @model_validator(mode="after")
    def _can_tag(self) -> Self:
        if self.vlan and not self.open_vswitch:
            raise ValueError("A vlan needs open_vswitch: true. Or name a plain bridge that is on the VLAN")
        return self


class Size(Model):
    vcpus: Positive
    ram_mb: Annotated[int, Field(ge=128)]
    disk_gb: Positive
    hugepages: bool = False

    @model_validator(mode="after")
    def _whole_pages(self) -> Self:
        if self.hugepages and self.ram_mb % 2:
            raise ValueError("A huge page has 2 MB. Make ram_mb even")
        return self


class Image(Model):
    url: Url
    checksum: _Checksum | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _can_be_trusted(self) -> Self:
        if self.url.startswith("http:") and not self.checksum:
            raise ValueError("Use https, or add the image's checksum")
        return self


class Guest(Model):
    address: Address
    mac: Mac | None = None
    """By default 52:54:00 and the last three numbers of the address."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"address": data} if isinstance(data, str) else data

    @property
    def hardware_address(self) -> str:
        return self.mac or f"52:54:00:{IPv4Address(self.address).packed[1:].hex(':')}"


class Preparation(Model):
    hugepages_mb: Annotated[int, Field(ge=0)] = 0
    uplink: Interface | None = None
    """A spare interface to put into the bridge."""


class LibvirtSettings(InventorySettings):
    """`hosts` holds the hypervisors, and any other machines that exist already."""

    hypervisor: Name | None = None
    """That of a guest with no `zone`. By default the only host."""
    guests: dict[Name, Guest]
    """A node becomes the one that has its name."""
    network: Network
    sizes: dict[Line, Size]
    """For a node's `size`."""
    images: dict[Line, Image] = Field(default_factory=dict)
    """Cloud images, by name."""
    image: Line | None = None
    """The default for guests. `pxe` boots from the network."""
    pool: Annotated[Text, matching(r"\w[\w.-]*", "Give the name of a storage pool")] = "default"
    """The storage pool."""
    prepare: Feature[Preparation] = None
    """None changes nothing on a hypervisor but its pool and guests."""
    kvm: bool = True
    """False emulates the processor, which is slow."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.check_ranges({name: guest.address for name, guest in self.guests.items()})
        refuse_repeats([guest.hardware_address for guest in self.guests.values()])
        for name, guest in self.guests.items():
            self.network.check(name, guest.address)
        if self.hypervisor and self.hypervisor not in self.hosts:
            raise ValueError(f"The hypervisor {self.hypervisor} is not among the hosts")
        if PXE in self.images:
            raise ValueError(f"The image {PXE} stands for a network boot. Give yours another name")
        return self


class LibvirtArgs(ExistingHostsArgs, total=False):
    hypervisor: str
    guests: Mapping[str, str | Guest | Mapping[str, Any]]
    network: Network | Mapping[str, Any]
    sizes: Mapping[str, Size | Mapping[str, Any]]
    images: Mapping[str, str | Image | Mapping[str, Any]]
    image: str
    pool: str
    prepare: bool | Preparation | Mapping[str, Any]
    kvm: bool
