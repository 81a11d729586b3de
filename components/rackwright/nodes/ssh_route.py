"""The ways in to a cluster's nodes: a Bastion, the site's own jump host, or none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from pulumi import Input, Output, Resource
from pydantic import model_validator

from rackwright.clouds.base import Peer
from rackwright.config import Model
from rackwright.config.keys import HostKey, PrivateKey
from rackwright.config.types import Cidr, Deferred, Domain, Many, Port, User, is_address
from rackwright.remote import Host
from rackwright.remote.login import Login


@dataclass(frozen=True)
class SshRoute:
    jump: Host | None
    peers: Sequence[Peer]
    """Where nodes see SSH connections come from."""
    behind: list[Host] = field(default_factory=list)
    """Every host that has been declared behind it."""
    ready: Sequence[Resource] = ()


class JumpHost(Model):
    """A jump host that the site already has. Nothing is installed or changed on it."""

    address: Deferred[Domain]
    host_key: Deferred[HostKey]
    """Its /etc/ssh/ssh_host_ed25519_key.pub."""
    user: Deferred[User]
    port: Port = 22
    private_key: Deferred[PrivateKey] | None = None
    """By default the cloud's `ssh.private_key`, or else the SSH agent."""
    connects_from: Many[Deferred[Cidr]] = ()
    """Its addresses as the nodes see them. By default `address`."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.connects_from and isinstance(self.address, str) and not is_address(self.address):
            raise ValueError("A firewall cannot admit a name. Add connects_from, with its address")
        return self

    def route(self, login: Login) -> SshRoute:
        shared = self.private_key is None and not login.generated
        host = Host(
            name="jump.host",  # no node's name has a dot
            id=self.host_key,
            address=self.address,
            port=self.port,
            user=self.user,
            host_key=self.host_key,
            private_key=login.private_key if shared else self.private_key,
            key_file="ssh_key" if shared else "jump_key",
        )
        own: Input[str] = (
            f"{self.address}/32" if isinstance(self.address, str) else Output.concat(self.address, "/32")
        )
        return SshRoute(host, self.connects_from or [own])

    def entry(self, login: Login) -> SshRoute:
        """Call `route`. This was its name in release 0.2.0."""
        return self.route(login)
