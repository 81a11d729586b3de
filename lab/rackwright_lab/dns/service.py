"""The base class and helper functions of the stand-ins for DNS services."""

import itertools
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import dns.exception
from flask import Flask, Response, abort

from rackwright_lab.dns import nameserver

PAGE = 2
"""The page size of lists. It is tiny, so that a client which reads only the first page fails."""
_RATE_LIMIT_EVERY = 15
"""One request in this many is refused as over the rate limit."""


@dataclass(frozen=True)
class Served:
    """One record as the name server is to serve it. `text` is its value in zone-file syntax."""

    name: str
    type: str
    ttl: int
    text: str


@dataclass
class Zone:
    """A zone in a stand-in's account."""

    domain: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    records: dict[Any, dict[str, Any]] = field(default_factory=dict)
    """The records, keyed and shaped as the service's own API has them."""


class Service:
    """A stand-in for one DNS service. `app` is its Flask application."""

    def __init__(self) -> None:
        self.zones: dict[str, Zone] = {}
        self.app = Flask(type(self).__name__)
        self._requests = itertools.count(1)

    def add_zone(self, domain: str) -> None:
        self.zones.setdefault(domain, Zone(domain))

    def served(self, zone: Zone) -> Iterable[Served]:
        """Return a zone's records as the name server is to serve them."""
        raise NotImplementedError

    def contents(self) -> dict[str, list[Served]]:
        """Return the records that the name server is to serve, by domain."""
        return {domain: list(self.served(zone)) for domain, zone in self.zones.items()}

    def over_limit(self) -> bool:
        """Count a request, and return whether to refuse it as over the rate limit.

        A fixed share of requests is refused, so that every client meets the limit, however slow it is.
        """
        return next(self._requests) % _RATE_LIMIT_EVERY == 0


def answer(status: int, document: object, headers: dict[str, str] | None = None) -> NoReturn:
    """End the current request with a JSON reply."""
    abort(Response(json.dumps(document), status, headers, mimetype="application/json"))


def is_valid(kind: str, text: str) -> bool:
    """Return whether a value in zone-file syntax is valid for the record type."""
    try:
        return bool(nameserver.parsed(kind, text).to_text())
    except dns.exception.DNSException:
        return False


def clash(one: str, other: str) -> bool:
    """Return whether records of these two types cannot share a name."""
    return "CNAME" in (one, other)


def quoted(text: str) -> str:
    """Return text as the quoted strings of a TXT record, each of at most 255 characters."""
    return " ".join(json.dumps(text[start : start + 255]) for start in range(0, len(text) or 1, 255))
