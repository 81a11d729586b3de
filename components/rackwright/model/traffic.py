"""Protocols and ports in one normal form, and the firewall rules that users write."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from rackwright.config import Model
from rackwright.config.model import spelling
from rackwright.config.types import Deferred, Many, Text, Word, cidr, given_items, listed, matching

ANYWHERE = "0.0.0.0/0"
BASTION, CONTROL, WORKERS = "bastion", "control", "workers"

_ALL_PORTS = (1, 65535)
_NUMBERS = {"ipip": "4", "gre": "47", "esp": "50", "ah": "51", "vrrp": "112"}
_NAMES = {"1": "icmp", "6": "tcp", "17": "udp", "132": "sctp", "0": "any", "all": "any"}


@dataclass(frozen=True)
class Traffic:
    """A protocol with an optional range of ports, in a normal form that can be compared."""

    protocol: str
    """`any`, `icmp`, `tcp`, `udp`, `sctp` or an IP protocol number."""
    ports: tuple[int, int] | None = None
    """The first and the last port, or None for all ports."""

    def __str__(self) -> str:
        return f"{self.protocol}-{self.port_text}" if self.ports else self.protocol

    @property
    def port_text(self) -> str:
        """The ports as text, such as `443` or `30000-32767`. It is empty for all ports."""
        return "-".join(map(str, sorted(set(self.ports or ()))))


VRRP = Traffic("112")

InterfacePattern = Annotated[
    Text,
    matching(
        r"[A-Za-z0-9][A-Za-z0-9_.-]{0,13}[A-Za-z0-9*]", "Give an interface's name, such as cni0 or cali*"
    ),
]


def tcp(first: int, last: int | None = None) -> Traffic:
    """Return the traffic to one TCP port, or to the ports from `first` to `last`."""
    return Traffic("tcp", (first, last or first))


def udp(first: int, last: int | None = None) -> Traffic:
    """Return the traffic to one UDP port, or to the ports from `first` to `last`."""
    return Traffic("udp", (first, last or first))


def _protocol(text: str) -> str:
    """Normalise a protocol's name or number to the form that `Traffic.protocol` has."""
    text = text.strip().lower()
    text = str(int(text)) if text.isdecimal() else text
    text = _NUMBERS.get(text) or _NAMES.get(text, text)
    if text not in _NAMES.values() and not (text.isdecimal() and int(text) < 256):
        raise ValueError("Give tcp, udp, icmp, sctp, any or an IP protocol number")
    return text


def _ports(value: object) -> tuple[int, int]:
    found = re.fullmatch(r"\s*(\d+)\s*(?:[-:]\s*(\d+)\s*)?", str(value))
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= _ALL_PORTS[1]:
        raise ValueError("Give a port or a range, such as 443 or 30000-32767")
    return int(found[1]), int(found[2] or found[1])


def _peer(text: str) -> str:
    """Normalise the other end of a rule, which is a role or a CIDR."""
    role = text.strip().lower()
    if role in (BASTION, CONTROL, WORKERS):
        return role
    if role[:1].isalpha():
        raise ValueError(f"Give an IPv4 CIDR, or one of {BASTION}, {CONTROL} and {WORKERS}")
    return cidr(text)


def _port_list(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


class TrafficSettings(Model):
    """A protocol and its ports, as the user writes them."""

    protocol: Annotated[Text, AfterValidator(_protocol)] = "tcp"
    """The IP protocol: `tcp`, `udp`, `icmp`, `sctp`, `any` or a protocol number.

    The names `ipip`, `gre`, `esp`, `ah` and `vrrp` are accepted too.
    """
    ports: Annotated[
        Many[Annotated[tuple[int, int], PlainValidator(_ports)]], BeforeValidator(_port_list)
    ] = ()
    """The ports or port ranges, such as `443` or `30000-32767`.

    The default is all ports. Only `tcp`, `udp` and `sctp` have ports.
    """

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Refuse blank ports. Left out, they would mean all ports."""
        given = (
            [value for key, value in data.items() if spelling(key) == "ports"]
            if isinstance(data, Mapping)
            else []
        )
        if any(value is not None and listed(value) and not given_items(value) for value in given):
            raise ValueError("Its ports are blank. Name them, or leave the key out for all ports")
        return data

    @model_validator(mode="after")
    def _has_ports(self) -> Self:
        if self.ports and self.protocol not in ("tcp", "udp", "sctp"):
            raise ValueError("Only tcp, udp and sctp have ports. Leave the ports out")
        return self

    @property
    def traffic(self) -> list[Traffic]:
        """One `Traffic` for each port or range of ports."""
        return [Traffic(self.protocol, None if p == _ALL_PORTS else p) for p in self.ports or [_ALL_PORTS]]


class FirewallRule(TrafficSettings):
    """A firewall rule that allows traffic between a component's machines and other addresses."""

    remote: Annotated[Many[Deferred[Annotated[Text, AfterValidator(_peer)]]], Field(min_length=1)]
    """The other end of the traffic: CIDRs, or the roles `bastion`, `control` and `workers`."""
    direction: Word[Literal["ingress", "egress"]] = "ingress"
    """Whether the rule allows traffic from `remote` (`ingress`) or traffic to it (`egress`)."""
