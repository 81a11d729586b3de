"""The settings of a network in which Rackwright gives machines static addresses."""

from ipaddress import IPv4Address, IPv4Network
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.types import Address, Cidr, Many, Text, matching


def _quoted(value: Any) -> Any:
    """Refuse a MAC address that YAML has parsed as a number."""
    if isinstance(value, int):
        raise ValueError("Put it in quotes: YAML reads one with no letters as a number")
    return value


Mac = Annotated[
    Text,
    BeforeValidator(_quoted),
    matching(
        r"[0-9a-f][02468ace](:[0-9a-f]{2}){5}",
        "Give a unicast MAC address, such as 52:54:00:ab:cd:ef",
        lambda text: text.lower().replace("-", ":"),
    ),
]


class Subnet(Model):
    """An IPv4 network in which machines have static addresses."""

    cidr: Cidr
    """The CIDR of the network, such as `192.0.2.0/24`."""
    gateway: Address
    """The address of the default gateway. It must be inside `cidr`."""
    dns_servers: Annotated[Many[Address], Field(min_length=1)]
    """The addresses of the DNS servers that the machines use. Give at least one."""

    @model_validator(mode="after")
    def _holds_its_gateway(self) -> Self:
        if IPv4Address(self.gateway) not in self.range:
            raise ValueError(f"The gateway {self.gateway} is outside {self.cidr}")
        return self

    @property
    def range(self) -> IPv4Network:
        return IPv4Network(self.cidr)

    def check(self, name: str, address: str) -> None:
        """Raise a ValueError unless the machine `name` can have this address in the network."""
        if IPv4Address(address) not in self.range:
            raise ValueError(f"{name} has the address {address}, outside {self.cidr}")
        if address in map(str, (self.gateway, self.range.network_address, self.range.broadcast_address)):
            raise ValueError(f"{name} has the address {address}, which the network itself uses")
