"""The settings of an endpoint, and the base class of every kind of endpoint."""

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
from rackwright.model.traffic import CONTROL, tcp
from rackwright.nodes.group import Group


class EndpointSettings(Model):
    """How a cluster's API gets its stable address. A bare string is short for `{kind: ...}`."""

    kind: Word[Literal["floating-ip", "octavia", "bastion", "external"]] = "floating-ip"
    """What provides the address.

    `floating-ip` is keepalived on the control nodes, `octavia` an OpenStack load balancer, `bastion` HAProxy
    on the bastion, and `external` something of your own. For OpenShift, the default is `bastion`.
    """
    address: Deferred[Domain] | None = None
    """An existing floating IP to use or, on existing hosts, a free address in their network.

    For `external`, it is required, and is the address or DNS name of your load balancer or of the only
    control node. The kind `bastion` takes none.
    """
    port: Port | None = None
    """The port on which the load balancer serves the API.

    The default is the distribution's API port. The kind `floating-ip` takes none.
    """
    provider: Line | None = None
    """The Octavia provider, such as `amphora` or `ovn`. It applies only to the kind `octavia`."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "external" and self.address is None:
            raise ValueError("Add the address of your load balancer, or of the only control node")
        if self.kind == "bastion" and self.address is not None:
            raise ValueError("Leave address out: this endpoint has the bastion's")
        if self.kind != "external" and isinstance(self.address, str) and not is_address(self.address):
            raise ValueError(
                "Give an IPv4 address. A DNS name for it belongs in the distribution's api_names"
            )
        if self.kind == "floating-ip" and self.port:
            raise ValueError("Leave port out: only a load balancer can change it")
        if self.kind != "octavia" and self.provider:
            raise ValueError("Leave provider out: it is for octavia")
        return self


@dataclass(frozen=True, kw_only=True)
class EndpointSpec:
    """What an `Endpoint` is built from. `name` and `parent` are those of the component that it serves."""

    name: str
    parent: Resource
    cloud: Cloud
    settings: EndpointSettings
    listeners: Sequence[Listener]
    allow_from: Sequence[Input[str]]
    firewalls: Mapping[str, Firewall]
    """The cluster's firewalls, by role."""
    holders: str = CONTROL
    """The role of the nodes between which a floating IP moves."""
    outlived_by: Resource | None = None
    """The control plane, if the endpoint is an add-on's, and so must clean up when it is removed."""

    def clients(self, listener: Listener) -> list[Peer]:
        """Return who may connect to a listener: the cluster's nodes and, if it is public, `allow_from`."""
        return [*self.firewalls.values(), *(self.allow_from if listener.public else ())]


class Endpoint(ABC):
    """A stable address that leads to a cluster's nodes. Each kind of endpoint is a subclass."""

    address: EndpointAddress

    def __init__(self, spec: EndpointSpec) -> None:
        self._spec = spec
        self.on_node: dict[str, Resource] = {}
        """By node name, the step that sets up the endpoint's software on that node, if it has any."""

    def address_pairs(self, role: str) -> list[Input[str]]:
        """Return the addresses that nodes of this role must be allowed to use besides their own."""
        return []

    def sources(self, listener: Listener) -> list[Peer]:
        """Return where a backend sees this listener's traffic come from."""
        return self._spec.clients(listener)

    def rules(self, role: str) -> list[Rule]:
        """Return the firewall rules that let the endpoint's traffic reach nodes of this role."""
        return [
            Rule(tcp(listener.backend_port), source, setting="allow_from")
            for listener in self._listeners_of(role)
            for source in self.sources(listener)
        ]

    def _listeners_of(self, role: str) -> list[Listener]:
        return [listener for listener in self._spec.listeners if role in listener.roles]

    @abstractmethod
    def serve(self, group: Group) -> list[Resource]:
        """Make a group's nodes backends of their role's listeners, and return the resources that do so."""

    def withdraw(self, group: Group, after: Resource) -> Sequence[Resource]:
        """Stop sending traffic to a group once `after` is done, and return the resources that do so.

        By default this does nothing, and the health checks take the group's nodes out.
        """
        return ()
