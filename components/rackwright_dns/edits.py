"""Edits the values that Rackwright owns in a record set, and leaves all other values alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rackwright_dns.api import TYPES, Api, Change, DnsError


def refuse_clash(api: Api, name: str, kind: str) -> None:
    """Refuse a new record that would make a CNAME share its name with any other record."""
    for other in TYPES if kind == "CNAME" else ["CNAME"]:
        if api.read(name, other):
            raise DnsError(
                f"{name} has a {other} record, which a new {kind} conflicts with",
                "Remove that record first, or use another name",
            )


def settle(
    api: Api, name: str, kind: str, wanted: Sequence[str], ttl: int, ours: Callable[[str], bool]
) -> bool:
    """Make the values for which `ours` is true equal to `wanted`, and return whether that took a write."""
    found = api.read(name, kind)
    foreign = [entry for entry in found if not ours(entry.value)]
    # A record set has a single TTL. If it holds someone else's values, keep their TTL.
    ttl = foreign[0].ttl if foreign else ttl
    # At Cloudflare, a TTL of 1 means automatic.
    kept = [entry for entry in found if entry in foreign or (entry.value in wanted and entry.ttl in (ttl, 1))]
    removed = [entry for entry in found if entry not in kept]
    added = [value for value in wanted if value not in [entry.value for entry in kept]]
    if removed or added:
        api.write(Change(name, kind, kept, removed, added, ttl))
    return bool(removed or added)
