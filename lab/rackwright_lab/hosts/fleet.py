"""The registry of all hosts in the lab."""

from typing import TypedDict

from rackwright_lab.errors import LabError
from rackwright_lab.hosts.host import Blueprint, Host
from rackwright_lab.network.fabric import Fabric


class Description(TypedDict):
    """One host, as `rackwright-lab hosts` lists it."""

    name: str
    running: bool
    addresses: list[str]


class Fleet:
    """Creates, finds and deletes the lab's hosts."""

    def __init__(self, fabric: Fabric) -> None:
        self._fabric = fabric
        self._hosts: dict[str, Host] = {}

    def create(self, blueprint: Blueprint) -> None:
        host = self._hosts[blueprint.id] = Host(blueprint, self._fabric)
        host.start()

    def delete(self, server_id: str) -> None:
        if host := self._hosts.pop(server_id, None):
            host.remove()

    def find(self, name: str) -> Host:
        """Return the one host with that id, name or name suffix: `control-1` finds `dev-control-1`."""
        hosts = list(self._hosts.values())
        found = [host for host in hosts if name in (host.blueprint.id, host.blueprint.name)] or [
            host for host in hosts if host.blueprint.name.endswith(f"-{name}")
        ]
        if len(found) != 1:
            names = ", ".join(sorted(host.blueprint.name for host in found or hosts)) or "none"
            raise LabError(f"{'Several hosts match' if found else 'No host matches'} {name}. Hosts: {names}.")
        return found[0]

    def describe(self) -> list[Description]:
        return [
            {
                "name": host.blueprint.name,
                "running": host.running,
                "addresses": [str(address.ip) for port in host.ports for address in port.addresses],
            }
            for host in sorted(self._hosts.values(), key=lambda host: host.blueprint.name)
        ]
