"""How to log in to a machine."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol, Self, runtime_checkable

from pulumi import Input, Resource


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    id: Input[str]
    """Changes when, and only when, this is another machine."""
    address: Input[str]
    user: Input[str]
    host_key: Input[str]
    port: int = 22
    private_key: Input[str] | None = None
    """None logs in through the SSH agent."""
    key_file: str = "ssh_key"
    """What an ssh_config calls the file of the private key."""
    handover: Input[str] = ""
    """Where steps find the keys and addresses of the run that they are in."""
    via: "Host | None" = None
    ready: tuple[Resource, ...] = ()
    """What a step on this host must wait for."""

    def after(self, *resources: Resource) -> Self:
        return replace(self, ready=(*self.ready, *resources))

    @property
    def hops(self) -> tuple["Host", ...]:
        return (self.via, self) if self.via else (self,)


class HasHost(Protocol):
    """A component that is one machine, such as a Bastion."""

    @property
    def host(self) -> Host: ...


@runtime_checkable
class HasHosts(Protocol):
    """A component that is a group of machines, such as a WorkerPool."""

    @property
    def hosts(self) -> Mapping[str, Host]: ...


def hosts_of(machines: Host | HasHost | HasHosts) -> list[Host]:
    return list(machines.hosts.values()) if isinstance(machines, HasHosts) else [host_of(machines)]


def host_of(machine: Host | HasHost) -> Host:
    return machine if isinstance(machine, Host) else machine.host
