"""What every DNS service offers."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TYPES = ("A", "AAAA", "CAA", "CNAME", "MX", "SRV", "TXT")


class DnsError(Exception):
    def __init__(self, cause: str, advice: str = "Correct what it reports") -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class Zone:
    id: str
    name_servers: Sequence[str]


@dataclass(frozen=True)
class Entry:
    """One value of a name and type."""

    value: str
    """In the normal form of `values`."""
    ttl: int
    handle: Any
    """What the service knows it by."""


@dataclass(frozen=True)
class Change:
    name: str
    type: str
    kept: Sequence[Entry]
    removed: Sequence[Entry]
    added: Sequence[str]
    ttl: int


class Api(ABC):
    """One zone. Names are whole, in lower case and without the final dot."""

    title: str

    def __init__(self, domain: str, settings: Mapping[str, Any]) -> None:
        self.domain, self.settings = domain, settings

    @abstractmethod
    def find_zone(self) -> Zone | None: ...

    @abstractmethod
    def read(self, name: str, kind: str) -> list[Entry]: ...

    @abstractmethod
    def write(self, change: Change) -> None: ...

    def create_zone(self) -> Zone:
        raise DnsError(f"{self.title} cannot create zones")

    def delete_zone_if_empty(self) -> bool:
        return False

    def zone(self) -> Zone:
        if found := self.find_zone():
            return found
        raise DnsError(
            f"{self.title} has no zone {self.domain} for these credentials",
            "Check the domain and the credentials, or create the zone",
        )


def connect(zone: Mapping[str, Any]) -> Api:
    """`zone` holds `kind`, `domain`, `settings` and `secrets`. Pulumi's state and hosts store that form."""
    client: type[Api] = importlib.import_module(f"{__package__}.{zone['kind']}").Client
    return client(zone["domain"], {**zone["settings"], **zone["secrets"]})
