"""Describes how to log in to a machine over SSH."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol, Self, runtime_checkable

from pulumi import Input, Resource

JUMP_HOST = "jump.host"
"""The name of the user's own jump host, which no node may have."""


@dataclass(frozen=True, kw_only=True)
class Host:
    """The SSH login to one machine, which is what a step needs to run there.

    Components provide their own, as in `bastion.host` or `pool.hosts["general-1"]`. Create one yourself for a
    machine that Rackwright does not manage. The attributes are its keyword arguments, of which `name`, `id`,
    `address`, `user` and `host_key` are required.
    """

    name: str
    """The host's name in error messages and in `ssh_config`. A `ClusterStep`'s script passes it to `on`."""
    id: Input[str]
    """A value that changes when, and only when, the machine is replaced. A change runs each `Step` again."""
    address: Input[str]
    """The IP address or DNS name to connect to. With `via`, it is the address as the jump host reaches it."""
    user: Input[str]
    """The user to log in as. A user other than root needs passwordless sudo."""
    host_key: Input[str]
    """The machine's public host key, as in `ssh-ed25519 AAAA...`. A step refuses any other key.

    A `Step` cannot use an RSA host key.
    """
    port: int = 22
    """The SSH port."""
    private_key: Input[str] | None = None
    """The text of the private key to log in with, without a passphrase. With None, the SSH agent is used."""
    key_file: str = "ssh_key"
    """The file name of the private key in a generated `ssh_config`.

    Hosts of one `ClusterStep` that have different private keys need different names.
    """
    handover: Input[str] = ""
    """The id of the folder in which the running program leaves current keys and addresses for its steps.

    Rackwright sets it on its own hosts. Leave it empty on yours.
    """
    via: "Host | None" = None
    """The jump host to connect through, if any. It cannot have a jump host of its own."""
    ready: tuple[Resource, ...] = ()
    """The resources that every step on this host waits for."""

    def after(self, *resources: Resource) -> Self:
        """Return a copy of this host whose steps also wait for these resources."""
        return replace(self, ready=(*self.ready, *resources))

    @property
    def hops(self) -> tuple["Host", ...]:
        """The hosts that a connection passes through: the jump host, if there is one, and then this host."""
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
    """Return the hosts of a component, or a single `Host` as a list."""
    return list(machines.hosts.values()) if isinstance(machines, HasHosts) else [host_of(machines)]


def host_of(machine: Host | HasHost) -> Host:
    """Return the host of a component that is one machine, or a `Host` as it is."""
    return machine if isinstance(machine, Host) else machine.host
