"""The settings of the ExistingHosts cloud: its inventory of hosts and physical servers."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypedDict

from pulumi import Input
from pydantic import BeforeValidator, Field, model_validator

from rackwright.clouds.installer.netboot import BareMachine
from rackwright.config import Model
from rackwright.config.files import mapping_or_file
from rackwright.config.keys import Certificates, HostKey
from rackwright.config.types import (
    Address,
    Cidr,
    Deferred,
    Domain,
    Keyed,
    Line,
    Name,
    NodeName,
    Port,
    Url,
    User,
    is_address,
    overlap,
)
from rackwright.model.node_plan import refuse_repeats, refuse_same_nodes
from rackwright.remote.host import JUMP_HOST
from rackwright.remote.login import Ssh
from rackwright.remote.site import Site


class HostOptions(Model):
    """The `cloud_options` of a machine on a cloud that has no such options. Every key is refused."""


class InventoryEntry(Model):
    """A running machine, and how to log in to it."""

    address: Deferred[Domain]
    """The IPv4 address or DNS name at which you reach the host over SSH."""
    host_key: Deferred[HostKey]
    """The host's public SSH key: the contents of its `/etc/ssh/ssh_host_ed25519_key.pub`, or its line from
    `ssh-keyscan`. RSA keys are refused.
    """
    private_address: Deferred[Address] | None = None
    """The IPv4 address at which the other hosts, and a jump host, reach this host. The default is `address`.
    It is required if `address` is a DNS name.
    """
    user: User | None = None
    """The user to log in as. The default is the cloud's `ssh.user`, or else `root`."""
    port: Port = 22
    """The host's SSH port."""

    @model_validator(mode="after")
    def _has_a_number(self) -> Self:
        if self.private_address is None and isinstance(self.address, str) and not is_address(self.address):
            raise ValueError(
                f"{self.address} is not an IPv4 address. Add private_address, with the host's IPv4 address"
            )
        return self

    @property
    def private(self) -> Input[str]:
        """The address at which the other hosts reach this one."""
        return self.address if self.private_address is None else self.private_address


class Redfish(Model):
    """How the bastion reaches a server's management controller (BMC) through Redfish."""

    url: Url
    """The URL of the management controller. If it manages several systems, give the URL of this server's,
    such as `https://bmc/redfish/v1/Systems/1`.
    """
    user: Deferred[Line]
    """The user name for the management controller."""
    password: Deferred[Line]
    """The password for the management controller. It is treated as a secret."""
    ca_certificates: Certificates | None = None
    """The CA certificates, in PEM format, with which to verify the controller's TLS certificate. By default
    the bastion's trusted CAs are used.
    """
    insecure: bool = False
    """Whether to accept the controller's TLS certificate without verifying it."""


class PhysicalServer(BareMachine):
    """A physical server on which a distribution installs its own operating system."""

    redfish: Redfish | None = None
    """The server's management controller, through which the bastion boots it from the network, and powers it
    off when its node is removed. Without it, you must boot the server from the network yourself.
    """


def _distinct_hosts(hosts: Any) -> Any:
    if isinstance(hosts := mapping_or_file(hosts), Mapping):
        refuse_same_nodes(hosts)
    return hosts


class InventorySettings(Model):
    """The settings that ExistingHosts and Libvirt have in common."""

    hosts: Annotated[Keyed[NodeName, InventoryEntry], Field(min_length=1), BeforeValidator(_distinct_hosts)]
    """The machines that are already running, by name, which may be fully qualified. A node uses the host that
    has the same name.
    """
    servers: Keyed[Name, PhysicalServer] = Field(default_factory=dict)
    """Physical servers, by name, on which a distribution such as OpenShift installs its own operating system.
    They boot from a bastion that has `netboot`, and their install disk is wiped.
    """
    cidr: Cidr | None = None
    """A CIDR that contains all of the cluster's hosts and no other machines. Firewalls then admit workers by
    this CIDR, so adding a worker changes no other host's firewall.
    """
    ssh: Ssh = Ssh()
    """How Rackwright logs in to the machines over SSH."""
    site: Site = Site()
    """The proxy, mirrors and CA certificates that the machines use to fetch packages and images."""

    def check_ranges(self, more: Mapping[str, str]) -> None:
        """Raise ValueError if a name or address is used twice, or an address is outside `cidr`.

        `more` holds the addresses of additional machines, by name.
        """
        if JUMP_HOST in self.hosts:
            raise ValueError(f"The name {JUMP_HOST} is reserved. Give that host another")
        refuse_repeats([*self.hosts, *self.servers, *more])
        known = {name: host.private for name, host in self.hosts.items()}
        known |= {name: server.address for name, server in self.servers.items()} | dict(more)
        refuse_repeats([address for address in known.values() if isinstance(address, str)])
        for name, address in known.items():
            if self.cidr and isinstance(address, str) and not overlap(address, self.cidr):
                raise ValueError(f"{name} has the address {address}, outside cidr {self.cidr}. Widen it")


class ExistingHostsSettings(InventorySettings):
    """The settings of an ExistingHosts cloud."""

    adopt: bool = False
    """Whether to take over the kubeadm cluster that runs on the hosts. See `rackwright adopt`."""
    firewall_adopted: bool = False
    """Whether the hosts of an adopted cluster get Rackwright's firewall, which all other hosts always have.
    It cannot be turned off again.
    """

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.ssh.public_keys:
            raise ValueError("Leave out ssh.public_keys: the logins of existing hosts are not changed")
        self.check_ranges({})
        return self


class InventoryArgs(TypedDict, total=False):
    """The keyword arguments that ExistingHosts and Libvirt have in common. See `InventorySettings`."""

    hosts: Mapping[str, InventoryEntry | Mapping[str, Any]]
    servers: Mapping[str, PhysicalServer | Mapping[str, Any]]
    cidr: str
    ssh: Ssh | Mapping[str, Any]
    site: Site | Mapping[str, Any]


class ExistingHostsArgs(InventoryArgs, total=False):
    """The keyword arguments of `ExistingHosts`. `ExistingHostsSettings` describes each of them."""

    adopt: bool
    firewall_adopted: bool
