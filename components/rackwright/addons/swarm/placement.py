"""Decides which network each container is on, and which addresses it may get."""

from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address

from rackwright.addons.swarm.containers import Container
from rackwright.config import refuse
from rackwright.distributions.swarm.networks import Network


@dataclass(frozen=True)
class Place:
    """A container's network, and the addresses on it that the container may get."""

    network: str
    runs: list[tuple[IPv4Address, IPv4Address]]
    """The first and last address of each span to choose from."""


def _place(path: str, container: Container, networks: Mapping[str, Network]) -> Place:
    fitting = {name: runs for name, network in networks.items() if (runs := network.fixed_ranges())}
    name = container.network or (next(iter(fitting)) if len(fitting) == 1 else "")
    if not fitting or name in networks.keys() - fitting.keys():
        refuse(
            f"{path}.network",
            f"{name or 'the swarm'} has no room for fixed addresses. "
            "Give a network a subnet, and a dynamic_subnet or an ip_range for Docker's own",
        )
    if name not in fitting:
        refuse(f"{path}.network", f"name one of: {', '.join(fitting)}")
    if not container.address:
        return Place(name, fitting[name])
    address = IPv4Address(container.address)
    if not any(first <= address <= last for first, last in fitting[name]):
        room = " and ".join(f"{first} to {last}" for first, last in fitting[name])
        refuse(f"{path}.address", f"got {address}. The fixed addresses of {name} are {room}")
    return Place(name, [(address, address)])


def place(
    path: str, containers: Mapping[str, Container], networks: Mapping[str, Network]
) -> dict[str, Place]:
    """Return each container's place, by name. Refuse a duplicate address, or a network that is full."""
    places = {name: _place(f"{path}.{name}", each, networks) for name, each in containers.items()}
    holders: dict[str, str] = {}
    for name, each in containers.items():
        if each.address and holders.setdefault(each.address, name) != name:
            refuse(f"{path}.{name}.address", f"{holders[each.address]} has {each.address} too. Give another")
    for name, network in networks.items():
        room = sum(int(last) - int(first) + 1 for first, last in network.fixed_ranges())
        if (count := sum(each.network == name for each in places.values())) > room:
            refuse(path, f"{count} containers are on {name}, which has {room} fixed addresses. Add a network")
    return places
