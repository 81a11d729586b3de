"""What other components need from the `DnsZone` component, which lies in a layer above some of them."""

from collections.abc import Sequence
from typing import Protocol

from pulumi import Input, Resource

from rackwright.config import refuse


class Zone(Protocol):
    """A DNS zone in which a component can publish its addresses."""

    domain: str

    def holds(self, name: str) -> bool: ...

    def whole_name(self, name: str, path: str) -> str: ...

    def add_addresses(self, addresses: Sequence[tuple[str, Input[str]]], path: str) -> list[Resource]: ...


def add_own_record(
    zone: Zone | None, component: str, chosen: str | None, usual: str, address: Input[str]
) -> list[str]:
    """For a component with `dns` and `dns_name`. Returns the whole name, if there is one."""
    path = f"{component}.dns_name"
    if zone is None:
        if chosen:
            refuse(path, "there is no zone to put it in. Pass dns, or name this in a zone's components")
        return []
    name = zone.whole_name(chosen or usual, path)
    if not (isinstance(address, str) and address == name):
        zone.add_addresses([(f"{name}.", address)], path)
    return [name]
