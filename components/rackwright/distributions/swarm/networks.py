"""The settings of overlay networks, and the Docker API requests that create them."""

import json
from abc import abstractmethod
from ipaddress import IPv4Address, IPv4Network
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.types import Address, Cidr, Text, matching
from rackwright_controller.swarm.views import MTU_OPTION

ETHERNET_MTU = 1500
_SMALLEST_PREFIX = 29


def _large_enough(subnet: str) -> str:
    if IPv4Network(subnet).prefixlen > _SMALLEST_PREFIX:
        raise ValueError(f"Give a /{_SMALLEST_PREFIX} or more. Docker recommends a /24")
    return subnet


def _not_reserved(name: str) -> str:
    if name in ("bridge", "default", "docker_gwbridge", "host", "none"):
        raise ValueError("Docker keeps this name for itself. Use another")
    return name


Mtu = Annotated[int, Field(ge=576, le=65535)]
DockerName = Annotated[
    Text, matching(r"[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?", "Use up to 63 letters, digits, and inner - and _")
]
NetworkName = Annotated[DockerName, AfterValidator(_not_reserved)]
Subnet = Annotated[Cidr, AfterValidator(_large_enough)]


def _pool(subnet: str, ip_range: str | None = None, gateway: str | None = None) -> dict[str, str]:
    """Return one entry of a network's IPAM config. The default gateway is the first host address."""
    pool = {"Subnet": subnet, "Gateway": gateway or str(IPv4Network(subnet)[1])}
    return pool | ({"IPRange": ip_range} if ip_range else {})


class Overlay(Model):
    """What the ingress network and attachable overlays have in common."""

    subnet: Subnet | None = None
    """The network's CIDR, /29 or larger. By default Docker takes one from `address_pool`."""
    mtu: Mtu | None = None
    """The size of the network's packets between nodes, in bytes. The default is the swarm's MTU. The MTU of a
    container's interface is 50 bytes smaller.
    """

    @abstractmethod
    def _details(self) -> dict[str, Any]:
        """Return the fields of the create request that are specific to this kind of network."""

    @abstractmethod
    def _given(self) -> dict[str, Any]:
        """Return the properties for `facts` that are specific to this kind of network."""

    def request(self, name: str, mtu: int) -> str:
        """Return the body of POST /networks/create. `mtu` is the swarm's, for a network without its own."""
        details = self._details()
        options = {MTU_OPTION: str(self.mtu or mtu), **details.pop("Options", {})}
        own = {"Name": name, "Driver": "overlay", "Labels": {"rackwright.managed": "true"}}
        return json.dumps({**own, "CheckDuplicate": True, "Options": options, **details})

    def facts(self) -> list[str]:
        """Return the properties that the user set, as `key=value`. An adopted network need match no more."""
        given = {"subnet": self.subnet, "mtu": self.mtu, **self._given()}
        return [f"{key}={value}" for key, value in given.items() if value]


class Ingress(Overlay):
    """The swarm's ingress network."""

    name: NetworkName = "ingress"
    """The name of the ingress network."""
    gateway: Address | None = None
    """The gateway's address, which must lie in `subnet`. The default is the subnet's first host address."""

    @model_validator(mode="after")
    def _gateway_fits(self) -> Self:
        if self.gateway and not self.subnet:
            raise ValueError("Give the subnet that the gateway is in")
        if self.gateway and self.subnet:
            subnet = IPv4Network(self.subnet)
            if not subnet[0] < IPv4Address(self.gateway) < subnet[-1]:
                raise ValueError(f"The gateway must be a host address of {subnet}, such as {subnet[1]}")
        return self

    def _details(self) -> dict[str, Any]:
        pools = [_pool(self.subnet, gateway=self.gateway)] if self.subnet else []
        return {"Ingress": True, "IPAM": {"Driver": "default", "Config": pools}}

    def _given(self) -> dict[str, Any]:
        return {"gateway": self.gateway, "name": "name" in self.model_fields_set and self.name}


class Network(Overlay):
    """An overlay that containers can attach to. A bare CIDR is short for `subnet`.

    Fixed addresses come from `subnet`, and need `dynamic_subnet` or `ip_range` to keep Docker's own apart.
    """

    dynamic_subnet: Subnet | None = None
    """A second CIDR, from which Docker assigns addresses to services and other containers. That leaves
    `subnet` for containers with fixed addresses.
    """
    ip_range: Cidr | None = None
    """The CIDR within `dynamic_subnet` from which Docker assigns addresses. Without `dynamic_subnet` it lies
    within `subnet`, and the rest of `subnet` is left for fixed addresses.
    """
    encrypted: bool = False
    """Whether the network's traffic between nodes is encrypted with IPsec."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if data is None:
            return {}
        return {"subnet": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _ranges_fit(self) -> Self:
        if not self.subnet and (self.dynamic_subnet or self.ip_range):
            raise ValueError("Give subnet too")
        around = self.dynamic_subnet or self.subnet
        if around and self.ip_range and not IPv4Network(self.ip_range).subnet_of(IPv4Network(around)):
            raise ValueError(f"ip_range must lie in {around}")
        return self

    def _details(self) -> dict[str, Any]:
        pools = [_pool(self.subnet, self.ip_range)] if self.subnet else []
        if self.subnet and self.dynamic_subnet:
            # Docker assigns addresses from all subnets of a network. An IPRange that has no free address
            # keeps it out of the subnet for fixed addresses.
            exhausted_range = f"{IPv4Network(self.subnet)[0]}/31"
            pools = [_pool(self.subnet, exhausted_range), _pool(self.dynamic_subnet, self.ip_range)]
        options = {"encrypted": ""} if self.encrypted else {}
        return {"Attachable": True, "IPAM": {"Driver": "default", "Config": pools}, "Options": options}

    def _given(self) -> dict[str, Any]:
        return {"ip_range": self.ip_range, "encrypted": self.encrypted and "true", "attachable": "true"}

    def facts(self) -> list[str]:
        return super().facts() + ([f"subnet={self.dynamic_subnet}"] if self.dynamic_subnet else [])

    def fixed_ranges(self) -> list[tuple[IPv4Address, IPv4Address]]:
        """Return the first and last address of each span that Docker never assigns by itself."""
        if not self.subnet or not (self.dynamic_subnet or self.ip_range):
            return []
        subnet = IPv4Network(self.subnet)
        if self.dynamic_subnet or not self.ip_range:
            return [(subnet[2], subnet[-2])]
        taken = IPv4Network(self.ip_range)
        runs = [
            (int(subnet[2]), int(taken[0]) - 1),
            (max(int(taken[-1]) + 1, int(subnet[2])), int(subnet[-2])),
        ]
        return [(IPv4Address(first), IPv4Address(last)) for first, last in runs if first <= last]
