"""The settings of the Libvirt cloud: its hypervisors, and the guests on them."""

from collections.abc import Mapping
from ipaddress import IPv4Address
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rackwright.clouds.existing.settings import InventoryArgs, InventorySettings
from rackwright.config import Model
from rackwright.config.types import (
    Address,
    Feature,
    Interface,
    Keyed,
    Line,
    Name,
    NodeName,
    Positive,
    Text,
    Url,
    matching,
)
from rackwright.model.node_plan import refuse_repeats
from rackwright.model.subnet import Mac, Subnet

PXE = "pxe"
"""The image name that makes a guest boot from the network."""
_Checksum = Annotated[
    Text, matching(r"[0-9a-f]{64}|[0-9a-f]{128}", "Give a SHA-256 or SHA-512 in hex", str.lower)
]


class Network(Subnet):
    """The guests' network, and the bridge that connects them to it."""

    bridge: Interface
    """The name of the bridge on the hypervisor that guests are attached to."""
    open_vswitch: bool = False
    """Whether `bridge` is an Open vSwitch bridge instead of a plain Linux bridge."""
    vlan: Annotated[int, Field(ge=1, le=4094)] | None = None
    """The VLAN ID with which the guests' traffic is tagged. It requires `open_vswitch`."""

    @model_validator(mode="after")
    def _can_tag(self) -> Self:
        if self.vlan and not self.open_vswitch:
            raise ValueError("A vlan needs open_vswitch: true. Or name a plain bridge that is on the VLAN")
        return self


class Size(Model):
    """The virtual hardware of a guest."""

    vcpus: Positive
    """The number of virtual CPUs."""
    ram_mb: Annotated[int, Field(ge=128)]
    """The amount of memory in MB."""
    disk_gb: Positive
    """The size of the guest's only disk in GB. The image must fit on it."""
    hugepages: bool = False
    """Whether the guest's memory uses 2 MB huge pages. The hypervisor must have enough of them free, and
    `ram_mb` must be even.
    """

    @model_validator(mode="after")
    def _whole_pages(self) -> Self:
        if self.hugepages and self.ram_mb % 2:
            raise ValueError("A huge page has 2 MB. Make ram_mb even")
        return self


class Image(Model):
    """A cloud image for guests. A plain string is short for its `url`."""

    url: Url
    """The URL from which the hypervisor downloads the image."""
    checksum: _Checksum | None = None
    """The image's SHA-256 or SHA-512 checksum in hex. It is required unless `url` uses HTTPS."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _can_be_trusted(self) -> Self:
        if self.url.startswith("http:") and not self.checksum:
            raise ValueError("Use https, or add the image's checksum")
        return self


class Guest(Model):
    """The network identity of a guest. A plain string is short for its `address`."""

    address: Address
    """The guest's static IPv4 address, which must be in `network`. It cannot be changed later."""
    mac: Mac | None = None
    """The guest's MAC address. The default is `52:54:00` followed by the last three octets of `address`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"address": data} if isinstance(data, str) else data

    @property
    def hardware_address(self) -> str:
        """The MAC address that the guest gets: `mac`, or its default."""
        return self.mac or f"52:54:00:{IPv4Address(self.address).packed[1:].hex(':')}"


class Preparation(Model):
    """What to set up on a hypervisor, in addition to libvirt and the bridge."""

    hugepages_mb: Annotated[int, Field(ge=0)] = 0
    """The amount of the hypervisor's memory to reserve as huge pages, in MB."""
    uplink: Interface | None = None
    """A spare network interface of the hypervisor to add to the bridge. It must have no IP address."""


class LibvirtSettings(InventorySettings):
    """The settings of a Libvirt cloud. `hosts` lists the hypervisors, and any other existing machines."""

    hypervisor: NodeName | None = None
    """The name of the host that runs the guests whose node sets no `zone`. If `hosts` has only one entry,
    that is the default.
    """
    guests: Keyed[Name, Guest]
    """The virtual machines that can be created, by name, each with its address. A guest is created when a
    node has the same name.
    """
    network: Network
    """The guests' network, and the bridge on the hypervisors that connects them to it."""
    sizes: Keyed[Line, Size]
    """The guest sizes that a node's `size` can refer to, by name."""
    images: Keyed[Line, Image] = Field(default_factory=dict)
    """The cloud images that `image` can refer to, by name."""
    image: Line | None = None
    """The image for guests whose node sets none: a name from `images`, or `pxe` to boot from the network."""
    pool: Annotated[Text, matching(r"\w[\w.-]*", "Give the name of a storage pool")] = "default"
    """The libvirt storage pool for the guests' disks. If it does not exist, it is created as a directory."""
    prepare: Feature[Preparation] = None
    """Set this to `true`, or to a mapping of options, to have Rackwright install libvirt and create the
    bridge on each hypervisor. By default it only checks for them, and creates just the storage pool and the
    guests.
    """
    kvm: bool = True
    """Whether guests use KVM acceleration. If false, QEMU emulates the processor, which is slow."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.check_ranges({name: guest.address for name, guest in self.guests.items()})
        refuse_repeats([guest.hardware_address for guest in self.guests.values()])
        for name, guest in self.guests.items():
            self.network.check(name, guest.address)
        if self.hypervisor and self.hypervisor not in self.hosts:
            raise ValueError(f"The hypervisor {self.hypervisor} is not among the hosts")
        if PXE in self.images:
            raise ValueError(f"The image {PXE} is reserved for network boot. Give yours another name")
        return self


class LibvirtArgs(InventoryArgs, total=False):
    """The keyword arguments of `Libvirt`. `LibvirtSettings` describes each of them."""

    hypervisor: str
    guests: Mapping[str, str | Guest | Mapping[str, Any]]
    network: Network | Mapping[str, Any]
    sizes: Mapping[str, Size | Mapping[str, Any]]
    images: Mapping[str, str | Image | Mapping[str, Any]]
    image: str
    pool: str
    prepare: bool | Preparation | Mapping[str, Any]
    kvm: bool
