"""The endpoints for which Rackwright runs no software: a cloud's load balancer, the user's own, or none."""

from pulumi import Resource

from rackwright.clouds.base import EndpointAddress, Peer
from rackwright.clouds.needs import Listener
from rackwright.cluster.endpoints.base import Endpoint, EndpointSpec
from rackwright.nodes.group import Group


class CloudBalancer(Endpoint):
    """The `octavia` endpoint: a load balancer that the cloud provides."""

    def __init__(self, spec: EndpointSpec) -> None:
        super().__init__(spec)
        self._balancer = spec.cloud.balancer(
            spec.name,
            spec.parent,
            spec.listeners,
            spec.allow_from,
            spec.settings.address,
            spec.settings.provider,
        )
        self.address = self._balancer.address

    def sources(self, listener: Listener) -> list[Peer]:
        return self._balancer.sources(listener)

    def serve(self, group: Group) -> list[Resource]:
        return [
            member
            for listener in self._listeners_of(group.role)
            for member in self._balancer.add_backends(listener, group.machines, group.component)
        ]


class External(Endpoint):
    """The `external` endpoint: an address that the user makes lead to the control nodes."""

    def __init__(self, spec: EndpointSpec) -> None:
        super().__init__(spec)
        assert spec.settings.address is not None
        self.address = EndpointAddress(spec.settings.address, spec.settings.address)

    def serve(self, group: Group) -> list[Resource]:
        return []


class NoEndpoint(Endpoint):
    """The placeholder for a cluster that serves no API. Its addresses are empty."""

    address = EndpointAddress("", "")

    def serve(self, group: Group) -> list[Resource]:
        return []
