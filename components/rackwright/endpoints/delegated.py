"""Endpoints that we do not run: the cloud's balancer, the user's, or none."""

from pulumi import Resource

from rackwright.clouds.base import Frontage, Peer
from rackwright.endpoints.base import Commission, Endpoint
from rackwright.group import Group
from rackwright.needs import Listener


class CloudBalancer(Endpoint):
    def __init__(self, commission: Commission) -> None:
        super().__init__(commission)
        self._balancer = commission.cloud.balancer(
            commission.name,
            commission.parent,
            commission.listeners,
            commission.allow_from,
            commission.settings.address,
            commission.settings.provider,
        )
        self.frontage = self._balancer.frontage

    def sources(self, listener: Listener) -> list[Peer]:
        return self._balancer.sources(listener)

    def serve(self, group: Group) -> list[Resource]:
        return [
            member
            for listener in self._listeners_of(group.role)
            for member in self._balancer.add_backends(listener, group.machines, group.component)
        ]


class External(Endpoint):
    def __init__(self, commission: Commission) -> None:
        super().__init__(commission)
        assert commission.settings.address is not None
        self.frontage = Frontage(commission.settings.address, commission.settings.address)

    def serve(self, group: Group) -> list[Resource]:
        return []


class NoEndpoint(Endpoint):
    """For a cluster with no listener."""

    frontage = Frontage("", "")

    def serve(self, group: Group) -> list[Resource]:
        return []
