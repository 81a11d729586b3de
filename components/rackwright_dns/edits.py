"""Changing our values of a name, and no others."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rackwright_dns.api import TYPES, Api, Change, DnsError


def refuse_clash(api: Api, name: str, kind: str) -> None:
    """A CNAME shares its name with nothing."""
    for other in TYPES if kind == "CNAME" else ["CNAME"]:
        if api.read(name, other):
            raise DnsError(
                f"{name} has a {other} record, which a new {kind} cannot stand beside",
                "Remove that record first, or use another name",
            )


def settle(
    api: Api, name: str, kind: str, wanted: Sequence[str], ttl: int, ours: Callable[[str], bool]
) -> bool:
    """Make the values that are `ours` equal `wanted`, and say whether that took a write."""
    found = api.read(name, kind)
    foreign = [entry for entry in found if not ours(entry.value)]
    # All values of a name and type have one TTL, so theirs holds. Cloudflare's 1 means automatic.
    ttl = foreign[0].ttl if foreign else ttl
    kept = [entry for entry in found if entry in foreign or (entry.value in wanted and entry.ttl in (ttl, 1))]
    removed = [entry for entry in found if entry not in kept]
    added = [value for value in wanted if value not in [entry.value for entry in kept]]
    if removed or added:
        api.write(Change(name, kind, kept, removed, added, ttl))
    return bool(removed or added)
