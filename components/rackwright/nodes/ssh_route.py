"""How steps reach nodes over SSH: through a `Bastion`, through the user's own jump host, or directly."""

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
from rackwright.remote.host import JUMP_HOST
from rackwright.remote.login import Login


@dataclass(frozen=True)
class SshRoute:
    """The path that SSH connections take to a component's nodes."""

    jump: Host | None
    """The host to connect through, or None for direct connections."""
    peers: Sequence[Peer]
    """Where the nodes see SSH connections come from. Their firewalls must allow these."""
    behind: list[Host] = field(default_factory=list)
    """Every host that has been declared behind the jump host so far."""
    ready: Sequence[Resource] = ()
    """The resources after which the jump host is in service. No node behind it is replaced before them."""


class JumpHost(Model):
    """An SSH jump host that you already have, to pass instead of a `Bastion`.

    Steps reach the nodes through it. Rackwright installs and changes nothing on it.
    """

    address: Deferred[Domain]
    """The DNS name or IPv4 address of the jump host."""
    host_key: Deferred[HostKey]
    """The public SSH host key of the jump host, as in its `/etc/ssh/ssh_host_ed25519_key.pub`.

    An RSA key is not accepted.
    """
    user: Deferred[User]
    """The user to log in as on the jump host."""
    port: Port = 22
    """The SSH port of the jump host."""
    private_key: Deferred[PrivateKey] | None = None
    """The private key that logs in to the jump host, without a passphrase.

    The default is the cloud's `ssh.private_key` or, if that is not set, the SSH agent.
    """
    connects_from: Many[Deferred[Cidr]] = ()
    """The addresses or CIDRs that the nodes see the jump host connect from.

    The default is `address`, so this is required if `address` is a DNS name.
    """

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.connects_from and isinstance(self.address, str) and not is_address(self.address):
            raise ValueError("A firewall cannot admit a name. Add connects_from, with its address")
        return self

    def route(self, login: Login) -> SshRoute:
        """Return the SSH route through this jump host, for the nodes of the cloud that has this login."""
        shared = self.private_key is None and not login.generated
        host = Host(
            name=JUMP_HOST,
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
