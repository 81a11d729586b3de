"""The actions that Pulumi runs to create, update and delete zones and records.

Each action takes the zone's client, the `wanted` state, and in `earlier` what the same resource's command
returned last time. `earlier` is how an action knows which values this stack owns.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rackwright_dns.api import Api, DnsError
from rackwright_dns.edits import refuse_clash, settle

State = Mapping[str, Any]


def masked(text: str, zones: list[Mapping[str, Any]]) -> str:
    """Return the text with the zones' credentials hidden."""
    for zone in zones:
        for secret in zone["secrets"].values():
            text = text.replace(secret, "[secret]")
    return text


def _digest(value: str) -> str:
    """Return the digest that represents a value in Pulumi's state, since the value may be a secret."""
    return hashlib.sha256(value.encode()).hexdigest()[:24]


def _written_earlier(earlier: State) -> Callable[[str], bool]:
    """Return a function that says whether the resource's previous run wrote a value."""
    return lambda value: _digest(value) in earlier.get("ours", ())


def open_zone(api: Api, wanted: State, earlier: State) -> State:
    """Find the zone, or create it if that is allowed, and return its id and name servers."""
    found = api.find_zone() if wanted["create"] else api.zone()
    zone = found or api.create_zone()
    return {"id": zone.id, "name_servers": list(zone.name_servers), "created": not found}


def close_zone(api: Api, wanted: State, earlier: State) -> None:
    """Delete the zone if this stack created it and it is empty."""
    found = api.find_zone()
    if wanted["created"] and found and found.id == wanted["id"]:
        api.delete_zone_if_empty()


def set_record(api: Api, wanted: State, earlier: State) -> State:
    """Write this stack's values into a record set, and return their digests for the next run.

    Other people's values stay. The action refuses a wanted value that someone else has already created, and
    any CNAME that someone else has created.
    """
    name, kind, new = wanted["name"], wanted["type"], wanted["values"]
    was_ours = _written_earlier(earlier)
    if earlier.get("type", kind) != kind:
        remove_record(api, wanted, earlier)
    found = [entry.value for entry in api.read(name, kind)]
    foreign = [value for value in found if not was_ours(value)]
    if set(foreign) & set(new) or (foreign and kind == "CNAME"):
        raise DnsError(
            "it exists already, and this stack did not make it",
            "Delete it at the DNS service, or take it out of the config",
        )
    if not found:
        refuse_clash(api, name, kind)

    def ours(value: str) -> bool:
        return value in new or was_ours(value)

    try:
        settle(api, name, kind, new, wanted["ttl"], ours)
    except DnsError:
        # Roll back. Pulumi stores nothing from a failed command, so the next run would take the values added
        # here for someone else's.
        with suppress(DnsError):
            before = [value for value in found if was_ours(value)]
            settle(api, name, kind, before, wanted["ttl"], ours)
        raise
    return {"type": kind, "ours": [_digest(value) for value in new], "others": len(foreign)}


def _has_zone(api: Api, name: str, kind: str) -> bool:
    """Return whether the service shows the zone. If not, note the record in rackwright-remains.txt.

    The record may still exist: to credentials that may not see a zone, the zone looks deleted.
    """
    if api.find_zone():
        return True
    with Path("rackwright-remains.txt").open("a", encoding="utf-8") as remains:
        remains.write(
            f"{time.strftime('%Y-%m-%d %H:%M')} {api.title} shows no zone {api.domain} to these credentials. "
            f"If it still exists, delete the record {name} {kind} there.\n"
        )
    return False


def remove_record(api: Api, wanted: State, earlier: State) -> None:
    """Remove the values that this stack wrote from a record set."""
    if _has_zone(api, wanted["name"], earlier["type"]):
        settle(api, wanted["name"], earlier["type"], [], wanted["ttl"], _written_earlier(earlier))


def claim(api: Api, wanted: State, earlier: State) -> State:
    """Reserve a record set for dynamic DNS, which then treats every value in it as its own."""
    if not earlier:
        refuse_clash(api, wanted["name"], wanted["type"])
        if api.read(wanted["name"], wanted["type"]) and not wanted["take_over"]:
            raise DnsError(
                "it exists already, and this stack did not make it",
                "Set take_over to let dynamic DNS replace it",
            )
    return {"claimed": True}


def release(api: Api, wanted: State, earlier: State) -> None:
    """Delete every value of a record set that was reserved for dynamic DNS."""
    if _has_zone(api, wanted["name"], wanted["type"]):
        settle(api, wanted["name"], wanted["type"], [], 0, lambda _: True)
