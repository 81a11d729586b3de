"""Declares one libvirt guest: its domain, its first SSH contact and its firewall."""

import json
import uuid
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds import boot_record
from rackwright.clouds.base import Machine, Request, Reservation
from rackwright.clouds.boot import BootData, CloudInit, Ipxe, login_config, render_cloud_config, usual_user
from rackwright.clouds.existing.cloud import InventoryCloud
from rackwright.clouds.existing.server import netboot_of
from rackwright.clouds.existing.settings import HostOptions
from rackwright.clouds.installer.netboot import BareMachine
from rackwright.clouds.libvirt import domain
from rackwright.clouds.libvirt.settings import PXE, Image, LibvirtSettings
from rackwright.clouds.meanings import CREATE_MACHINE, DELETE_MACHINE
from rackwright.config import parse, refuse
from rackwright.model.node_plan import NodePlan
from rackwright.remote import Host, OnDeleteStep, Script, Step, first_contact
from rackwright.remote.site import PACKAGES
from rackwright.state.history import first_value, keep_fixed

T = TypeVar("T")
_INSTALL_SECONDS = 3600
"""How long to wait for SSH on a guest that installs from the network, unless `ssh.timeout_seconds` is set."""


def _pick(known: Mapping[str, T], name: object, path: str) -> T:
    """Return `known[name]`, or refuse the setting at `path` and list the valid names."""
    if not isinstance(name, str) or name not in known:
        got = f"got {name!r}. " if isinstance(name, str) else ""
        refuse(path, f"{got}Name one of: {', '.join(known)}")
    return known[name]


class GuestCloud(InventoryCloud):
    """The part of `Libvirt` that its guests use."""

    settings: LibvirtSettings

    @abstractmethod
    def hypervisor(self, name: str) -> Host:
        """Return the named host, prepared to run guests."""


class GuestReservation(Reservation):
    """The reservation of an entry of `guests`. Booting it creates the virtual machine."""

    def __init__(self, cloud: GuestCloud, request: Request, node: NodePlan) -> None:
        settings, own = cloud.settings, node.settings
        parse(HostOptions, own.cloud_options, f"{node.path}.cloud_options")
        if own.volumes:
            refuse(f"{node.path}.volumes", "a guest has one disk. Give its size a larger disk_gb")
        self._cloud, self._request, self._node = cloud, request, node
        self._guest, self._full_name = settings.guests[node.name], f"{cloud.name}-{node.name}"
        self._size = _pick(settings.sizes, own.size, f"{node.path}.size")
        self._image_name = str(own.image or settings.image)
        self._image: Image | None = None
        only = next(iter(settings.hosts)) if len(settings.hosts) == 1 else None
        self._hypervisor = own.zone or settings.hypervisor or only or ""
        _pick(
            settings.hosts,
            self._hypervisor or None,
            f"{node.path}.zone" if own.zone else f"{cloud.name}.hypervisor",
        )
        self._user = settings.ssh.user or (
            "debian" if self._image_name == PXE else usual_user(self._image_name)
        )
        self._bare = BareMachine(mac=self._guest.hardware_address, address=self._guest.address)
        self._options = ResourceOptions(parent=request.parent)
        self.name, self.address = node.name, self._guest.address

    def _offer_installer(self) -> list[Resource]:
        """Have the bastion offer the Debian installer to a guest whose image is `pxe`.

        If no bastion has `netboot`, nothing is declared, and the site's own PXE server must install the
        guest.
        """
        if self._image or not (netboot := self._cloud.netboot):
            return []
        keys = self._cloud.login.public_keys
        return [netboot.offer(self.name, self._bare, self._request.parent, self._user, keys, has_seed=True)]

    def _create(self, identity: Output[str], user_data: Input[str], offers: Sequence[Resource]) -> Resource:
        """Declare the steps that create the guest, and delete it on removal.

        No setting is among their triggers, so editing a setting never touches a running guest.
        """
        settings, name, pxe = self._cloud.settings, self._full_name, self._image is None
        hypervisor = self._cloud.hypervisor(self._hypervisor)
        values: dict[str, Any] = {"DOMAIN": name, "UUID": identity}
        script = Script.packaged(
            "clouds/libvirt/scripts/delete.sh", HYPERVISOR=hypervisor.name, NODE=self.name, **values
        )
        removal = OnDeleteStep(
            f"{name}:removal",
            self.name,
            [hypervisor],
            script,
            triggers=[identity],
            meaning=DELETE_MACHINE.about(name),
            opts=self._options,
        )
        script = Script.packaged(
            PACKAGES,
            "clouds/libvirt/scripts/create.sh",
            XML=identity.apply(
                lambda known: domain.xml(
                    name, known, self._guest, self._size, settings.network, kvm=settings.kvm, pxe=pxe
                )
            ),
            POOL=settings.pool,
            DISK_GB=self._size.disk_gb,
            HUGEPAGES_MB=self._size.ram_mb if self._size.hugepages else 0,
            IMAGE=self._image.url if self._image else "",
            CHECKSUM=(self._image and self._image.checksum) or "",
            USER_DATA=user_data,
            NETWORK_CONFIG=json.dumps(domain.network_config(self._guest, settings.network, pxe=pxe)),
            **values,
        )
        host = replace(hypervisor, id=identity).after(removal, *offers)
        return Step(f"{name}:domain", host, script, meaning=CREATE_MACHINE.about(name), opts=self._options)

    def _out_of_date(self, created: Resource) -> Output[list[str]]:
        """Return the names of the settings that have changed since the guest was created.

        This also refuses a change to the guest's address or hypervisor.
        """
        settings, parent, path = (
            self._cloud.settings,
            self._request.parent,
            f"{self._cloud.name}.guests.{self.name}",
        )
        fixed = {f"{path}.address": self._guest.address, f"the hypervisor of {self.name}": self._hypervisor}
        keep_fixed(f"{self._full_name}:fixed", fixed, parent, [created])
        record = boot_record.record(
            {
                "size": self._size.chosen(),
                "image": self._image.chosen() if self._image else PXE,
                "network": settings.network.chosen(),
                "mac": self._guest.hardware_address,
                "ssh": {"user": self._user, "keys": list(self._cloud.login.first_keys)},
                **settings.chosen("pool", "kvm"),
                **self._node.settings.chosen("cloud_init"),
            }
        )
        return boot_record.changed(
            first_value(f"{self._full_name}:booted", record, parent, [created], self._node.order.token),
            record,
        )

    def boot(self, data: BootData) -> Machine:
        cloud, name = self._cloud, self._full_name
        in_order = ResourceOptions(parent=self._request.parent, **self._node.order.options())
        throwaway = first_contact.ThrowawayKey(f"{name}:throwaway-key", in_order)
        # Each machine gets its own one-time host key, so the domain's UUID can be derived from that key.
        identity = Output.unsecret(Output.from_input(throwaway.public)).apply(
            lambda key: str(uuid.uuid5(uuid.NAMESPACE_OID, key))
        )
        if isinstance(data, Ipxe):
            offer = netboot_of(cloud, self._node).offer_script(
                self.name, self._bare, self._request.parent, data.script
            )
            return self._machine(identity, self._create(identity, "", [offer]), None)
        assert isinstance(data, CloudInit)
        image = self._node.settings.image or cloud.settings.image
        self._image = _pick({**cloud.settings.images, PXE: None}, image, f"{self._node.path}.image")
        login = login_config(self.name, self._user, list(cloud.login.public_keys))
        own = self._node.settings.cloud_init or {}
        user_data = render_cloud_config(login, data.config, own, throwaway.cloud_config)
        created = self._create(identity, user_data, self._offer_installer())
        unpinned = Host(
            name=self.name,
            id=identity,
            address=self.address,
            user=self._user,
            host_key=throwaway.public,
            private_key=cloud.login.private_key,
            handover=cloud.login.handover.key,
            via=self._request.via,
            ready=(created,),
        )
        ssh = cloud.settings.ssh
        seconds = (
            ssh.timeout_seconds
            if self._image or "timeout_seconds" in ssh.model_fields_set
            else _INSTALL_SECONDS
        )
        host = first_contact.pin(f"{name}:first-contact", unpinned, seconds, self._options)
        host = cloud.login.authorise(f"{name}:keys", host, self._request.parent, booted=True)
        return self._machine(
            identity, created, cloud.guard(host, self._request, first_contact.RETIRE_THROWAWAY)
        )

    def _machine(self, identity: Output[str], created: Resource, host: Host | None) -> Machine:
        return Machine(
            name=self.name,
            resource_name=self._full_name,
            id=identity,
            address=self.address,
            public_address=self.address,
            host=host,
            ready=[created],
            out_of_date=self._out_of_date(created),
            system_disk="/dev/vda",
        )
