"""What every program has: a cloud, and a way in."""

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
    name: Name
    """Starts the name of everything that is made. It is not the stack's, so that a stack can be renamed."""
    openstack: OpenStackSettings | None = None
    existing_hosts: ExistingHostsSettings | None = None
    libvirt: LibvirtSettings | None = None
    equinix_metal: EquinixSettings | None = None
    bastion: BastionSettings | None = None
    jump_host: JumpHost | None = None
    """In place of a bastion."""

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
    existing = any(
        spelling(key) in ("existinghosts", "libvirt", "equinixmetal") and value
        for key, value in settings.items()
    )
    return parse(model, settings, config.root(), HostOptions if existing else ServerOptions)
