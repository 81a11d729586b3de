"""The DNS records of a cluster's endpoint and of its nodes."""

from collections.abc import Iterable

from pulumi import Input, Output, Resource

from rackwright.cluster.network import ClusterNetwork
from rackwright.cluster.spec import ClusterSpec
from rackwright.config import refuse
from rackwright.model.outputs import gather
from rackwright.nodes.group import Group
from rackwright.services.dns.zone import Zone, add_own_record


class ClusterDns:
    """Declares a cluster's records in the control plane's zone, if it has one, starting with the API's."""

    api_names: list[str]
    """The full DNS name of the API, if it has one."""
    expected: Output[dict[str, str]]
    """The names that the distribution expects, with the address of each. `add_control_plane` sets it."""

    def __init__(self, spec: ClusterSpec, network: ClusterNetwork, zone: Zone | None) -> None:
        self._name, self._domain, self._network, self._zone = spec.name, spec.needs.domain, network, zone
        if zone and self._domain and not zone.holds(self._domain):
            refuse(
                f"{spec.name}.dns",
                f"the zone {zone.domain} does not hold the cluster's domain {self._domain}",
            )
        self.api_names = []
        if network.has_endpoint:
            default = next(iter(network.listeners[0].dns_names), "api")
            address = network.endpoint.address.public
            self.api_names = add_own_record(zone, spec.name, spec.settings.dns_name, default, address)

    def add_control_plane(self, groups: Iterable[Group]) -> list[Resource]:
        """Declare the listeners' and the control nodes' records. Return those that bootstrap needs."""
        address = self._network.endpoint.address
        records = {
            name: address.public if listener.public else address.internal
            for listener in self._network.listeners
            for name in listener.dns_names
        }
        nodes = dict(pair for group in groups for pair in self._addresses(group))
        if self._domain:
            self.expected = gather({name.rstrip("."): value for name, value in (records | nodes).items()})
        else:
            self.expected = gather(records)
        if self._domain or not self._network.has_endpoint:
            records |= nodes
        if not self._zone:
            return []
        missing = [(name, value) for name, value in records.items() if name not in self.api_names]
        declared = self._zone.add_addresses(missing, f"{self._name}.dns")
        return declared if self._domain else []

    def add_pool(self, pool: Group, zone: Zone | None) -> None:
        """Declare a pool's records in its own zone, or in the cluster's if the distribution needs them."""
        if zone := zone or (self._zone if self._domain else None):
            zone.add_addresses(self._addresses(pool), f"{pool.name}.dns")

    def _addresses(self, group: Group) -> list[tuple[str, Input[str]]]:
        """Return the DNS name and address of each node. The name is absolute if the cluster has a domain."""
        suffix = f".{self._domain}." if self._domain else ""
        return [(machine.name + suffix, machine.address) for machine in group.machines]
