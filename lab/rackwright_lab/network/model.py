"""The wanted state of the lab's virtual network, as plain data."""

from dataclasses import dataclass
from ipaddress import IPv4Interface
from typing import Literal


@dataclass(frozen=True)
class Rule:
    """A security group rule. `ports` is the first and last port, and `peers` are addresses or CIDRs."""

    direction: Literal["ingress", "egress"]
    protocol: str | None
    ports: tuple[int, int] | None
    peers: tuple[str, ...]


@dataclass(frozen=True)
class Port:
    """A network interface of a host, router or load balancer."""

    id: str
    network: str
    mac: str
    addresses: tuple[IPv4Interface, ...]
    gateway: str | None = None
    mtu: int = 1500
    address_pairs: tuple[str, ...] = ()
    rules: tuple[Rule, ...] | None = None
    """The rules of the port's security groups. None turns port security off."""
    resolvers: tuple[str, ...] = ()
    """The DNS servers that the port's subnet names."""


@dataclass(frozen=True)
class Forward:
    """A port of a load balancer's address that leads to a member, which sees the client's own address."""

    address: str
    port: int
    member: str
    """The member's address and port, with a colon between them."""


@dataclass(frozen=True)
class Router:
    """A router, with its port on the external network and its ports on internal networks."""

    id: str
    outside: Port | None
    inside: tuple[Port, ...]
    floating: tuple[tuple[str, str], ...]
    """Pairs of a floating IP and the fixed address that it maps to."""
    forwards: tuple[Forward, ...] = ()


@dataclass(frozen=True)
class LoadBalancer:
    """A load balancer, with the port that holds its virtual IP."""

    id: str
    port: Port
    haproxy_config: str


@dataclass(frozen=True)
class Topology:
    """The whole network at one moment. Ports, routers and load balancers are keyed by id."""

    gateways: tuple[tuple[str, IPv4Interface], ...]
    """The networks that the lab's main namespace routes, each with its gateway address."""
    ports: dict[str, Port]
    routers: dict[str, Router]
    balancers: dict[str, LoadBalancer]
