"""What Pulumi's commands do. Each gets what it returned the last time, which says what is ours."""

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


def _mark(value: str) -> str:
    """Stands for a value, which may be a secret, in the state."""
    return hashlib.sha256(value.encode()).hexdigest()[:24]


def _marked(earlier: State) -> Callable[[str], bool]:
    return lambda value: _mark(value) in earlier.get("ours", ())


def open_zone(api: Api, wanted: State, earlier: State) -> State:
    found = api.find_zone() if wanted["create"] else api.zone()
    zone = found or api.create_zone()
    return {"id": zone.id, "name_servers": list(zone.name_servers), "created": not found}


def close_zone(api: Api, wanted: State, earlier: State) -> None:
    found = api.find_zone()
    if wanted["created"] and found and found.id == wanted["id"]:
        api.delete_zone_if_empty()


def set_record(api: Api, wanted: State, earlier: State) -> State:
    name, kind, new = wanted["name"], wanted["type"], wanted["values"]
    was_ours = _marked(earlier)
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
        # Pulumi stores nothing of a failed command, so what it had added would pass for someone else's.
        with suppress(DnsError):
            before = [value for value in found if was_ours(value)]
            settle(api, name, kind, before, wanted["ttl"], ours)
        raise
    return {"type": kind, "ours": [_mark(value) for value in new], "others": len(foreign)}


def _has_zone(api: Api, name: str, kind: str) -> bool:
    """Whether the service shows the zone. If it does not, the record is noted as one that may remain.

    A service hides a zone from credentials that may not see it, just as if it had been deleted.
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
    if _has_zone(api, wanted["name"], earlier["type"]):
        settle(api, wanted["name"], earlier["type"], [], wanted["ttl"], _marked(earlier))


def claim(api: Api, wanted: State, earlier: State) -> State:
    """Reserve a name and type for dynamic DNS, which then treats every value there as its own."""
    if not earlier:
        refuse_clash(api, wanted["name"], wanted["type"])
        if api.read(wanted["name"], wanted["type"]) and not wanted["take_over"]:
            raise DnsError(
                "it exists already, and this stack did not make it",
                "Set take_over to let dynamic DNS replace it",
            )
    return {"claimed": True}


def release(api: Api, wanted: State, earlier: State) -> None:
    if _has_zone(api, wanted["name"], wanted["type"]):
        settle(api, wanted["name"], wanted["type"], [], 0, lambda _: True)
