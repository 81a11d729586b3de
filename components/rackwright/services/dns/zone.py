"""What other components need from `DnsZone`, as a protocol that the layers below it can import."""

from collections.abc import Sequence
from typing import Protocol

from pulumi import Input, Resource

from rackwright.config import refuse


class Zone(Protocol):
    """A DNS zone in which a component can publish its addresses. `DnsZone` describes the members."""

    domain: str

    def holds(self, name: str) -> bool: ...

    def whole_name(self, name: str, path: str) -> str: ...

    def add_addresses(self, addresses: Sequence[tuple[str, Input[str]]], path: str) -> list[Resource]: ...


def add_own_record(
    zone: Zone | None, component: str, chosen: str | None, usual: str, address: Input[str]
) -> list[str]:
    """Add the record of a component that has the arguments `dns` and `dns_name`.

    `chosen` is its `dns_name`, and `usual` is the default for that. The result is a list with the record's
    full name, or an empty list if there is no zone. No record is added if `address` is that very name.
    """
    path = f"{component}.dns_name"
    if zone is None:
        if chosen:
            refuse(path, "there is no zone to put it in. Pass dns, or name this in a zone's components")
        return []
    name = zone.whole_name(chosen or usual, path)
    if not (isinstance(address, str) and address == name):
        zone.add_addresses([(f"{name}.", address)], path)
    return [name]
