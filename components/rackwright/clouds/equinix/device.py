"""Declares one Equinix Metal device, with its first SSH contact and its firewall."""

import hmac
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import pulumi_equinix_metal as metal
import yaml
from pulumi import Input, Output, Resource, ResourceOptions, deferred_output

from rackwright.clouds import boot_record
from rackwright.clouds.base import Cloud, Machine, Request, Reservation
from rackwright.clouds.boot import BootData, CloudInit, Ipxe, login_config, render_cloud_config
from rackwright.clouds.equinix.settings import EquinixSettings
from rackwright.clouds.existing.firewall import guard
from rackwright.clouds.existing.settings import HostOptions
from rackwright.config import parse, refuse
from rackwright.model.node_plan import NodePlan
from rackwright.model.outputs import derive
from rackwright.remote import Host, first_contact

# Changes to these inputs are ignored, because each would reinstall or replace a running device.
_BOOT_INPUTS = [
    "billingCycle",
    "ipAddresses",
    "metro",
    "operatingSystem",
    "plan",
    "projectId",
    "projectSshKeyIds",
    "userData",
]
_PROVISION_SECONDS = 1800
"""How long to wait for SSH on a new device, unless `ssh.timeout_seconds` is set."""


def _booted_key(user_data: str | None, wanted: str) -> str:
    """Return the public host key in the user data that a device was actually created with.

    If that user data is not a cloud-config, return `wanted`.
    """
    config = yaml.safe_load(user_data or "")
    return str(config["ssh_keys"]["ecdsa_public"]) if isinstance(config, dict) else wanted


class MetalCloud(Cloud):
    """The part of `EquinixMetal` that its devices use."""

    settings: EquinixSettings
    project_id: Output[str]
    key: metal.ProjectSshKey
    block: metal.ReservedIpBlock

    @abstractmethod
    def options(self, parent: Resource, **others: Any) -> ResourceOptions:
        """Return resource options with this parent and the cloud's provider."""


class DeviceReservation(Reservation):
    """The reservation of a device. Its address is a deferred output that resolves once the device exists."""

    def __init__(self, cloud: MetalCloud, request: Request, node: NodePlan) -> None:
        parse(HostOptions, node.settings.cloud_options, f"{node.path}.cloud_options")
        for setting in node.settings.chosen("volumes", "zone"):
            refuse(f"{node.path}.{setting}", "Equinix Metal has none. Leave it out")
        if node.settings.size is None:
            refuse(f"{node.path}.size", "name a plan, such as c3.small.x86")
        self._cloud, self._request, self._node, self._plan = cloud, request, node, node.settings.size
        self.name, self._full_name = node.name, f"{cloud.name}-{node.name}"
        self._resolve_address: Callable[[Output[str]], None]
        self.address, self._resolve_address = deferred_output()

    def _declare_device(self, system: Input[str], user_data: Input[str]) -> metal.Device:
        """Declare the device, and resolve the reservation's address from it."""
        cloud = self._cloud
        device = metal.Device(
            self._full_name,
            hostname=self._full_name,
            project_id=cloud.project_id,
            metro=cloud.settings.metro,
            plan=self._plan,
            operating_system=system,
            billing_cycle=cloud.settings.billing_cycle,
            project_ssh_key_ids=[cloud.key.id],
            ip_addresses=[
                metal.DeviceIpAddressArgs(type="public_ipv4", cidr=31, reservation_ids=[cloud.block.id]),
                metal.DeviceIpAddressArgs(type="private_ipv4"),
            ],
            user_data=user_data,
            tags=sorted({"rackwright", cloud.name, *cloud.settings.tags}),
            opts=cloud.options(
                self._request.parent, ignore_changes=_BOOT_INPUTS, **self._node.order.options()
            ),
        )
        self._resolve_address(device.access_public_ipv4)
        return device

    def _throwaway(self) -> first_contact.FirstKey:
        """Return the one-time host key for a device that this run creates.

        It is derived from a secret that lasts as long as the node, and from the id of the device that is
        being replaced, so no two devices get the same key.
        """
        options = ResourceOptions(parent=self._request.parent)
        secret = first_contact.ThrowawayKey(f"{self._full_name}:throwaway-key", options).private
        purpose = f"host key after {self._node.order.predecessor}".encode()
        return first_contact.DerivedKey(
            derive(secret, lambda known: hmac.digest(known.encode(), purpose, "sha256"))
        )

    def _with_login(self, data: CloudInit, system: Input[str]) -> tuple[metal.Device, Host]:
        """Declare a device that boots with cloud-init, pin its host key and install its firewall."""
        cloud, name, parent = self._cloud, self._full_name, self._request.parent
        ssh, child = cloud.settings.ssh, ResourceOptions(parent=parent)
        throwaway, user = self._throwaway(), ssh.user or "root"
        login = login_config(self.name, user, list(cloud.login.public_keys))
        own = self._node.settings.cloud_init or {}
        device = self._declare_device(
            system, render_cloud_config(login, data.config, own, throwaway.cloud_config)
        )
        unpinned = Host(
            name=self.name,
            id=device.id,
            address=device.access_public_ipv4,
            user=user,
            host_key=Output.unsecret(
                derive([device.user_data, throwaway.public], lambda both: _booted_key(*both))
            ),
            private_key=cloud.login.private_key,
            handover=cloud.login.handover.key,
            via=self._request.via,
            ready=(device,),
        )
        seconds = ssh.timeout_seconds if "timeout_seconds" in ssh.model_fields_set else _PROVISION_SECONDS
        host = first_contact.pin(f"{name}:first-contact", unpinned, seconds, child)
        host = cloud.login.authorise(f"{name}:keys", host, parent, booted=True)
        return device, guard(cloud, host, self._request, [first_contact.RETIRE_THROWAWAY])

    def boot(self, data: BootData) -> Machine:
        settings, host = self._node.settings, None
        if isinstance(data, Ipxe):
            system: Input[str] = "custom_ipxe"
            device = self._declare_device(system, data.script)
        else:
            assert isinstance(data, CloudInit)
            system = settings.image or self._cloud.settings.image
            device, host = self._with_login(data, system)
        out_of_date = boot_record.track(
            self._full_name,
            {"image": system, **settings.chosen("size", "cloud_init")},
            self._request.parent,
            device,
            self._node.order.token,
        )
        return Machine(
            name=self.name,
            resource_name=self._full_name,
            id=device.id,
            address=device.access_public_ipv4,
            public_address=device.access_public_ipv4,
            host=host,
            out_of_date=out_of_date,
            trusted=self._cloud.node_ranges(),
            system_disk="/dev/sda",
        )
