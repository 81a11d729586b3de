"""The Libvirt cloud, and the preparation of its hypervisors."""

from typing import Any, Unpack

from pulumi import Input, ResourceOptions

from rackwright.clouds.base import Request, Reservation
from rackwright.clouds.libvirt.guest import GuestCloud, GuestReservation
from rackwright.clouds.libvirt.settings import LibvirtArgs, LibvirtSettings
from rackwright.config import parse, refuse
from rackwright.model.node_plan import NodePlan, checked_name
from rackwright.remote import Host, Script, Step
from rackwright.remote.site import PACKAGES


class Libvirt(GuestCloud):
    """A cloud of virtual machines on your own hypervisors, which it manages by running `virsh` over SSH.

    A node whose name is in `guests` gets a new virtual machine. Any other node uses the entry of `hosts` or
    `servers` that has its name, as with `ExistingHosts`.

    `name` must be a valid host name label, and starts the name of each guest's libvirt domain. `opts` holds
    the usual Pulumi resource options. The other keyword arguments are the settings in `LibvirtSettings`.
    """

    settings: LibvirtSettings
    """The cloud's validated settings."""

    def __init__(
        self, name: str, *, opts: ResourceOptions | None = None, **arguments: Unpack[LibvirtArgs]
    ) -> None:
        settings = parse(LibvirtSettings, arguments, checked_name(name))
        if settings.ssh.private_key is None and not settings.ssh.public_keys:
            refuse(
                f"{name}.ssh",
                "guests need an SSH key to log in with. Give private_key, or the agent's in public_keys",
            )
        super().__init__("Libvirt", name, settings, opts)
        self.subnet = settings.network
        self._hypervisors: dict[str, Host] = {}

    @property
    def addresses(self) -> dict[str, Input[str]]:
        """The private address of every host, physical server and guest, by name."""
        return {**super().addresses, **{name: guest.address for name, guest in self.settings.guests.items()}}

    def _reservation(self, request: Request, node: NodePlan) -> Reservation:
        return (
            GuestReservation(self, request, node)
            if node.name in self.settings.guests
            else super()._reservation(request, node)
        )

    def hypervisor(self, name: str) -> Host:
        """Return the named host, prepared to run guests.

        Running guests does not make a host a node, so this neither claims nor releases it.
        """
        if name not in self._hypervisors:
            settings, network = self.settings, self.settings.network
            host, scripts = self.login_to(name, None), []
            if node := self.claimed.get(name):
                host = host.after(*node.ready)
            else:
                host = self.login.authorise(f"{self.name}-{name}:hypervisor-keys", host, self, booted=False)
                scripts += [self.site.script()] if settings.prepare else []
            values: dict[str, Any] = {
                "PREPARE": settings.prepare is not None,
                "HUGEPAGES_MB": settings.prepare.hugepages_mb if settings.prepare else 0,
                "UPLINK": (settings.prepare and settings.prepare.uplink) or "",
                "BRIDGE": network.bridge,
                "OPEN_VSWITCH": network.open_vswitch,
                "POOL": settings.pool,
                "KVM": settings.kvm,
            }
            scripts.append(
                Script.packaged(PACKAGES, "clouds/libvirt/scripts/hypervisor.sh", settings=values, **values)
            )
            step = Step(f"{self.name}-{name}:hypervisor", host, *scripts, opts=ResourceOptions(parent=self))
            self._hypervisors[name] = host.after(step)
        return self._hypervisors[name]
