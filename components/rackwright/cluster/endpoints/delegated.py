"""Endpoints that we do not run: the cloud's balancer, the user's, or none."""

from pulumi import Resource

from rackwright.clouds.base import EndpointAddress, Peer
from rackwright.clouds.needs import Listener
from rackwright.cluster.endpoints.base import Endpoint, EndpointSpec
from rackwright.nodes.group import Group


class CloudBalancer(Endpoint):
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
    def __init__(self, spec: EndpointSpec) -> None:
        super().__init__(spec)
        assert spec.settings.address is not None
        self.address = EndpointAddress(spec.settings.address, spec.settings.address)

    def serve(self, group: Group) -> list[Resource]:
        return []


class NoEndpoint(Endpoint):
    """For a cluster with no listener."""

    address = EndpointAddress("", "")

    def serve(self, group: Group) -> list[Resource]:
        return []
