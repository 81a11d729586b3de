"""The interface that the client of each DNS service implements."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TYPES = ("A", "AAAA", "CAA", "CNAME", "MX", "NS", "SRV", "TXT")


class DnsError(Exception):
    """An error for the user, with its cause and advice on what to do."""

    def __init__(self, cause: str, advice: str = "Correct what it reports") -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class Zone:
    """A zone as the DNS service reports it."""

    id: str
    name_servers: Sequence[str]


@dataclass(frozen=True)
class Entry:
    """One value in a record set, as the DNS service reports it."""

    value: str
    """The value, in the normal form that the module `values` defines."""
    ttl: int
    handle: Any
    """Whatever the client needs to refer to this value at its service, such as a record id."""


@dataclass(frozen=True)
class Change:
    """An edit of one record set: the entries that stay, those that go, and the values to add."""

    name: str
    type: str
    kept: Sequence[Entry]
    removed: Sequence[Entry]
    added: Sequence[str]
    ttl: int


class Api(ABC):
    """A client for one zone. Names are fully qualified, in lower case and without the final dot."""

    title: str
    """The service's name, for messages."""

    def __init__(self, domain: str, settings: Mapping[str, Any]) -> None:
        self.domain, self.settings = domain, settings

    @abstractmethod
    def find_zone(self) -> Zone | None:
        """Return the zone, or None if the service does not show it to these credentials."""

    @abstractmethod
    def read(self, name: str, kind: str) -> list[Entry]:
        """Return the entries of the record set with that name and type."""

    @abstractmethod
    def write(self, change: Change) -> None:
        """Apply a change to one record set."""

    def create_zone(self) -> Zone:
        raise DnsError(f"{self.title} cannot create zones")

    def delete_zone_if_empty(self) -> bool:
        """Delete the zone if it holds only its default records, and return whether it was deleted."""
        return False

    def zone(self) -> Zone:
        """Return the zone, or raise `DnsError` if the service does not show it."""
        if found := self.find_zone():
            return found
        raise DnsError(
            f"{self.title} has no zone {self.domain} for these credentials",
            "Check the domain and the credentials, or create the zone",
        )


def connect(zone: Mapping[str, Any]) -> Api:
    """Return the client for a zone that is given as `kind`, `domain`, `settings` and `secrets`.

    Pulumi's state and the job files on hosts store zones in that form.
    """
    client: type[Api] = importlib.import_module(f"{__package__}.{zone['kind']}").Client
    return client(zone["domain"], {**zone["settings"], **zone["secrets"]})
