"""A Linux bridge for each network, and the veth links from it to hosts, routers and load balancers."""

import itertools
import threading
from dataclasses import dataclass
from ipaddress import IPv4Interface

from rackwright_lab.network import rulesets
from rackwright_lab.network.model import Port
from rackwright_lab.network.namespace import Namespace, ip


@dataclass
class _Cable:
    """The link that connects one port to its network's bridge."""

    port: Port
    name: str
    """The name of both its interface on the bridge and the namespace that filters its traffic."""


class Fabric:
    """All the bridges and links of the lab.

    Each link passes through a namespace of its own, where the port's security groups apply.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self._bridges: dict[str, str] = {}
        self._gateways: set[tuple[str, IPv4Interface]] = set()
        self._cables: dict[str, _Cable] = {}

    def _bridge(self, network: str) -> str:
        """Return the name of a network's bridge, which is created on first use."""
        if network not in self._bridges:
            name = f"net{next(self._numbers)}"
            # Fix the MAC address. Otherwise a bridge takes the lowest one among its ports, which can change.
            mac = "02:00:00:00:" + len(self._bridges).to_bytes(2).hex(":")
            ip(f"link add {name} address {mac} type bridge", f"link set {name} up")
            self._bridges[network] = name
        return self._bridges[network]

    def route(self, network: str, gateway: IPv4Interface, source: str) -> None:
        """Make the lab's main namespace a network's gateway, and reach that network from `source`."""
        with self._lock:
            bridge = self._bridge(network)
            if (network, gateway) not in self._gateways:
                ip(f"address add {gateway} dev {bridge} noprefixroute")
                self._gateways.add((network, gateway))
            ip(f"route replace {gateway.network} dev {bridge} src {source}")

    def reroute(self, source: str) -> None:
        """Change the source address from which the lab's main namespace reaches all routed networks."""
        with self._lock:
            for network, gateway in self._gateways:
                self.route(network, gateway, source)

    def plug(self, port: Port, guest: Namespace, interface: str, *, default_route: bool) -> None:
        """Connect a port to its network, as the interface named `interface` in the namespace `guest`."""
        with self._lock:
            name = f"port{next(self._numbers)}"
            filtering = Namespace(name)
            filtering.create("net.bridge.bridge-nf-call-iptables=1")
            filtering.replace_ruleset(rulesets.for_port(port))
            ip(
                f"link add {name} type veth peer name network netns {name}",
                f"link set {name} master {self._bridge(port.network)} up",
                f"link add guest netns {name} type veth peer name {interface} netns {guest.name}",
            )
            filtering.ip(
                "link add filter type bridge",
                "link set guest master filter up",
                "link set network master filter up",
                "link set filter up",
            )
            guest.ip(
                f"link set {interface} address {port.mac} mtu {port.mtu} up",
                *(f"address add {address} dev {interface}" for address in port.addresses),
                *([f"route add default via {port.gateway}"] if default_route and port.gateway else []),
            )
            self._cables[port.id] = _Cable(port, name)

    def unplug(self, port_id: str) -> None:
        with self._lock:
            if cable := self._cables.pop(port_id, None):
                ip(f"link delete {cable.name}")
                Namespace(cable.name).ip("link delete guest")
                Namespace(cable.name).delete()

    def update(self, port: Port) -> None:
        """Apply a port's current rules, if it is plugged in."""
        with self._lock:
            cable = self._cables.get(port.id)
            if cable and cable.port != port:
                Namespace(cable.name).replace_ruleset(rulesets.for_port(port))
                cable.port = port
