"""DHCP, iPXE and the Debian installer, served by the bastion to the machines that it knows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from pulumi import Input, Resource, ResourceOptions
from pydantic import Field, model_validator

from rackwright.clouds.installer import preseed
from rackwright.clouds.installer.settings import NETBOOT_FOLDER, Installer
from rackwright.config import Model, refuse
from rackwright.config.types import Address, Name
from rackwright.model.node_plan import refuse_repeats
from rackwright.model.outputs import now_or_later
from rackwright.model.subnet import Mac, Subnet
from rackwright.model.traffic import tcp, udp
from rackwright.remote import Cleanup, Host, Script, Step
from rackwright.remote.site import PACKAGES

PORT = 8069
TRAFFIC = udp(69), tcp(PORT)
_SERVER = f"http://${{next-server}}:{PORT}"
_FETCH = "url=$(debconf-get preseed/url)" + "".join(
    f" && wget -q -O /{name} ${{url%/*}}/{name}" for name in preseed.SCRIPTS
)


class BareMachine(Model):
    mac: Mac
    address: Address


class NetbootSettings(Installer):
    network: Subnet | None = None
    """By default that of a Libvirt cloud's guests."""
    machines: dict[Name, BareMachine] = Field(default_factory=dict)
    """Those to install, beside the guests whose image is `pxe`."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats(
            [each for machine in self.machines.values() for each in (machine.mac, machine.address)]
        )
        return self


def _boot_script(installer: Installer, target: preseed.Target, mac: str) -> str:
    answers = {key: str(value).lower() for key, value in preseed.network_answers(target).items()}
    arguments = [
        *("initrd=initrd.gz", *preseed.UNATTENDED, f"BOOTIF=01-{mac}"),
        f"url={_SERVER}/{mac}/preseed.cfg",
        *(f'{key}="{value}"' if " " in value else f"{key}={value}" for key, value in answers.items()),
        *("---", *installer.kernel_arguments),
    ]
    return f"#!ipxe\nkernel {_SERVER}/linux {' '.join(arguments)}\ninitrd {_SERVER}/initrd.gz\nboot"


def _offer_script(name: str, machine: BareMachine, files: Any, settings: Any) -> Script:
    return Script.packaged(
        "clouds/installer/scripts/offer.sh",
        settings=settings,
        MACHINE=name,
        MAC=machine.mac.replace(":", "-"),
        ADDRESS=machine.address,
        FILES=files,
    )


class Netboot:
    def __init__(
        self, name: str, parent: Resource, host: Host, settings: NetbootSettings, subnet: Subnet
    ) -> None:
        self._name, self._settings, self._subnet = f"{name}:netboot", settings, subnet
        self._taken: dict[str, str] = {}
        options = ResourceOptions(parent=parent)
        host = host.after(self._removal(f"{self._name}:removal", host, "", options))
        values: dict[str, Any] = {
            "NETWORK": str(subnet.range.network_address),
            "NETMASK": str(subnet.range.netmask),
            "GATEWAY": subnet.gateway,
            "NAME_SERVERS": ",".join(subnet.dns_servers),
        }
        script = Script.packaged(
            PACKAGES, "clouds/installer/scripts/serve.sh", settings=values, PORT=PORT, **values
        )
        self.host, self._options = host.after(Step(self._name, host, script, opts=options)), options

    @cached_property
    def _debian(self) -> Resource:
        images = self._settings.images
        script = Script.packaged(
            PACKAGES,
            "clouds/installer/scripts/mirror.sh",
            settings=images,
            IMAGES=images,
            PLACE=NETBOOT_FOLDER,
        )
        return Step(f"{self._name}:debian", self.host, script, opts=self._options)

    def _removal(self, name: str, host: Host, machine: str, options: ResourceOptions) -> Resource:
        script = Script.packaged("clouds/installer/scripts/withdraw.sh", NODE=host.name, MACHINE=machine)
        return Cleanup(name, host, script, options)

    def offer(
        self,
        name: str,
        machine: BareMachine,
        parent: Resource,
        user: Input[str],
        public_keys: Sequence[Input[str]],
        *,
        has_seed: bool,
    ) -> Resource:
        """Give a machine its address and the installer, whenever it boots from the network."""
        mac = machine.mac.replace(":", "-")

        def render(login: Sequence[Any]) -> list[str]:
            target = preseed.Target(
                hostname=name,
                user=login[0],
                public_keys=login[1],
                address=machine.address,
                subnet=self._subnet,
                has_seed=has_seed,
            )
            files = preseed.files(self._settings, target, {"preseed/early_command": _FETCH})
            files["boot.ipxe"] = _boot_script(self._settings, target, mac)
            return [each for pair in files.items() for each in pair]

        own = self._settings.chosen(*Installer.model_fields)
        settings = [own, self._subnet.chosen(), machine.chosen(), user, list(public_keys)]
        files = now_or_later([user, list(public_keys)], render)
        offered = self._make_known(name, machine, parent, files, settings, self._debian)
        # A step of its own, so that it also renews the disk check that an earlier release put on the bastion.
        step, script = f"{self._name}:machine:{name}:disk-check", _offer_script(name, machine, files, ())
        return Step(step, self.host.after(offered), script, opts=ResourceOptions(parent=parent))

    def offer_script(self, name: str, machine: BareMachine, parent: Resource, script: Input[str]) -> Resource:
        """Give a machine its address, and an iPXE script in place of the installer."""
        return self._make_known(name, machine, parent, ["boot.ipxe", script], [machine.chosen(), script])

    def _make_known(
        self, name: str, machine: BareMachine, parent: Resource, files: Any, settings: Any, *after: Resource
    ) -> Resource:
        path = f"{self._name}.{name}".replace(":", ".")
        try:
            self._subnet.check(name, machine.address)
        except ValueError as error:
            refuse(path, str(error))
        for each in name, machine.mac, machine.address:
            if each in self._taken:
                refuse(path, f"{each} is {self._taken[each]}'s already")
            self._taken[each] = name
        step, options = f"{self._name}:machine:{name}", ResourceOptions(parent=parent)
        script = _offer_script(name, machine, files, settings)
        host = self.host.after(self._removal(f"{step}:removal", self.host, name, options), *after)
        return Step(step, host, script, opts=options)
