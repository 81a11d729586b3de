"""What every program has: a cloud, and optionally a bastion or jump host to reach its machines through."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar

import pulumi
from pydantic import model_validator

from rackwright import Bastion, DnsZone, JumpHost, clouds
from rackwright.bastion import BastionSettings
from rackwright.clouds.base import Cloud
from rackwright.clouds.equinix.settings import EquinixSettings
from rackwright.clouds.existing.settings import ExistingHostsSettings, HostOptions
from rackwright.clouds.libvirt.settings import LibvirtSettings
from rackwright.clouds.openstack.settings import OpenStackSettings, ServerOptions
from rackwright.config import Model, parse
from rackwright.config.model import spelling
from rackwright.config.types import Name
from stacks import config


class Environment(Model):
    """The config keys that every program takes."""

    name: Name
    """The prefix for the name of everything that the stack creates. Never change it. It is separate from the
    Pulumi stack's name, so that the stack can be renamed.
    """
    openstack: OpenStackSettings | None = None
    """Creates the machines in an OpenStack project. Give exactly one of `openstack`, `existing_hosts`,
    `libvirt` and `equinix_metal`.
    """
    existing_hosts: ExistingHostsSettings | None = None
    """Uses machines that you already have, from an inventory, instead of creating them in a cloud."""
    libvirt: LibvirtSettings | None = None
    """Creates the machines as libvirt guests on your own hypervisors."""
    equinix_metal: EquinixSettings | None = None
    """Creates the machines at Equinix Metal, whose service has closed."""
    bastion: BastionSettings | None = None
    """The machine through which every step reaches its node over SSH. With neither this nor `jump_host`,
    Rackwright logs in to each node directly.
    """
    jump_host: JumpHost | None = None
    """An SSH jump host that you already have, to use instead of a `bastion`. Rackwright changes nothing on
    it.
    """

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if [self.openstack, self.existing_hosts, self.libvirt, self.equinix_metal].count(None) != 3:
            raise ValueError(
                "Give openstack or existing_hosts or libvirt or equinix_metal, and only one of them"
            )
        if self.bastion and self.jump_host:
            raise ValueError("Give bastion or jump_host, not both")
        return self

    def declare(self, bastion_zone: DnsZone | None = None) -> tuple[Cloud, Bastion | JumpHost | None]:
        """Declare the cloud and the bastion, and return the cloud with its bastion or jump host, if any."""
        cloud: Cloud
        if self.existing_hosts:
            cloud = clouds.ExistingHosts(self.name, **config.arguments(self.existing_hosts))
        elif self.libvirt:
            cloud = clouds.Libvirt(self.name, **config.arguments(self.libvirt))
        elif self.equinix_metal:
            cloud = clouds.EquinixMetal(self.name, **config.arguments(self.equinix_metal))
        else:
            assert self.openstack
            cloud = clouds.OpenStack(self.name, **config.arguments(self.openstack))
        if cloud.login.generated:
            pulumi.export("ssh_private_key", cloud.login.private_key)
        if not self.bastion:
            return cloud, self.jump_host
        bastion = Bastion("bastion", cloud=cloud, dns=bastion_zone, **config.arguments(self.bastion))
        pulumi.export("bastion_address", bastion.address)
        return cloud, bastion


E = TypeVar("E", bound=Environment)


def checked(model: type[E], settings: Mapping[str, Any]) -> E:
    """Validate a stack's config against a program's model, and return the parsed settings.

    Each `cloud_options` is checked at the same time, against the options of the cloud that the config names.
    """
    takes_host_options = any(
        spelling(key) in ("existinghosts", "libvirt", "equinixmetal") and value
        for key, value in settings.items()
    )
    return parse(model, settings, config.root(), HostOptions if takes_host_options else ServerOptions)
