"""What the stand-ins for DNS services have in common."""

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
"""Far below any real page size, so that a client which reads only the first page fails."""
_TURNED_AWAY = 15


@dataclass(frozen=True)
class Served:
    name: str
    type: str
    ttl: int
    text: str


@dataclass
class Zone:
    domain: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    records: dict[Any, dict[str, Any]] = field(default_factory=dict)
    """In the service's own form."""


class Service:
    def __init__(self) -> None:
        self.zones: dict[str, Zone] = {}
        self.app = Flask(type(self).__name__)
        self._requests = itertools.count(1)

    def add_zone(self, domain: str) -> None:
        self.zones.setdefault(domain, Zone(domain))

    def served(self, zone: Zone) -> Iterable[Served]:
        raise NotImplementedError

    def contents(self) -> dict[str, list[Served]]:
        """What its name servers should answer."""
        return {domain: list(self.served(zone)) for domain, zone in self.zones.items()}

    def over_limit(self) -> bool:
        """A fixed share of requests meets the rate limit, so that every client does, however slow."""
        return next(self._requests) % _TURNED_AWAY == 0


def answer(status: int, document: object, headers: dict[str, str] | None = None) -> NoReturn:
    abort(Response(json.dumps(document), status, headers, mimetype="application/json"))


def is_valid(kind: str, text: str) -> bool:
    try:
        return bool(nameserver.parsed(kind, text).to_text())
    except dns.exception.DNSException:
        return False


def clash(one: str, other: str) -> bool:
    """Whether records of these types cannot share a name."""
    return "CNAME" in (one, other)


def quoted(text: str) -> str:
    return " ".join(json.dumps(text[start : start + 255]) for start in range(0, len(text) or 1, 255))
