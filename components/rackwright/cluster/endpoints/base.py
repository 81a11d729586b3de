"""What every kind of endpoint offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from pulumi import Input, Resource
from pydantic import model_validator

from rackwright.clouds.base import Cloud, EndpointAddress, Firewall, Peer, Rule
from rackwright.clouds.needs import Listener
from rackwright.config import Model
from rackwright.config.types import Deferred, Domain, Line, Port, Word, is_address
from rackwright.model.traffic import tcp
from rackwright.nodes.group import Group


class EndpointSettings(Model):
    kind: Word[Literal["floating-ip", "octavia", "bastion", "external"]] = "floating-ip"
    address: Deferred[Domain] | None = None
    """A floating IP that exists, a free address among existing hosts, or an external balancer."""
    port: Port | None = None
    """The API's port on a balancer."""
    provider: Line | None = None
    """Octavia's provider, such as amphora or ovn."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "external" and self.address is None:
            raise ValueError("Add the address of your balancer, or of the only control node")
        if self.kind == "bastion" and self.address is not None:
            raise ValueError("Leave address out: this endpoint has the bastion's")
        if self.kind != "external" and isinstance(self.address, str) and not is_address(self.address):
            raise ValueError(
                "Give an IPv4 address. A DNS name for it belongs in the distribution's api_names"
            )
        if self.kind == "floating-ip" and self.port:
            raise ValueError("Leave port out: only a balancer can change it")
        if self.kind != "octavia" and self.provider:
            raise ValueError("Leave provider out: it is for octavia")
        return self


@dataclass(frozen=True, kw_only=True)
class EndpointSpec:
    name: str
    parent: Resource
    cloud: Cloud
    settings: EndpointSettings
    listeners: Sequence[Listener]
    allow_from: Sequence[Input[str]]
    firewalls: Mapping[str, Firewall]
    """By role."""

    def clients(self, listener: Listener) -> list[Peer]:
        return [*self.firewalls.values(), *(self.allow_from if listener.public else ())]


class Endpoint(ABC):
    address: EndpointAddress

    def __init__(self, spec: EndpointSpec) -> None:
        self._spec = spec
        self.on_node: dict[str, Resource] = {}
        """The part of it that runs on a node."""

    def address_pairs(self, role: str) -> list[Input[str]]:
        return []

    def sources(self, listener: Listener) -> list[Peer]:
        """Where a backend sees this listener's traffic come from."""
        return self._spec.clients(listener)

    def rules(self, role: str) -> list[Rule]:
        return [
            Rule(tcp(listener.backend_port), source)
            for listener in self._listeners_of(role)
            for source in self.sources(listener)
        ]

    def _listeners_of(self, role: str) -> list[Listener]:
        return [listener for listener in self._spec.listeners if role in listener.roles]

    @abstractmethod
    def serve(self, group: Group) -> list[Resource]:
        """Send a group its share of the traffic."""

    def withdraw(self, group: Group, after: Resource) -> Sequence[Resource]:
        """Send a group nothing more. Where this does nothing, the health checks see to it."""
        return ()
