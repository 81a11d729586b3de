"""What the data plane is asked to carry."""

from dataclasses import dataclass
from ipaddress import IPv4Interface
from typing import Literal


@dataclass(frozen=True)
class Rule:
    direction: Literal["ingress", "egress"]
    protocol: str | None
    ports: tuple[int, int] | None
    peers: tuple[str, ...]


@dataclass(frozen=True)
class Port:
    id: str
    network: str
    mac: str
    addresses: tuple[IPv4Interface, ...]
    gateway: str | None = None
    mtu: int = 1500
    address_pairs: tuple[str, ...] = ()
    rules: tuple[Rule, ...] | None = None
    """None turns port security off."""


@dataclass(frozen=True)
class Router:
    id: str
    outside: Port | None
    inside: tuple[Port, ...]
    floating: tuple[tuple[str, str], ...]
    """Each floating address with its fixed address."""


@dataclass(frozen=True)
class Balancer:
    id: str
    port: Port
    haproxy_config: str


@dataclass(frozen=True)
class Topology:
    gateways: tuple[tuple[str, IPv4Interface], ...]
    """The networks that the site itself routes, each with the site's address on it."""
    ports: dict[str, Port]
    routers: dict[str, Router]
    balancers: dict[str, Balancer]
