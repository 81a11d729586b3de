"""Network boot: the bastion serves DHCP, iPXE and the Debian installer to the machines that it knows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit

import pulumi
from pulumi import Input, Resource, ResourceOptions
from pydantic import Field, model_validator

from rackwright.clouds.installer import preseed
from rackwright.clouds.installer.settings import NETBOOT_FOLDER, Installer
from rackwright.config import Model, refuse
from rackwright.config.types import Address, Keyed, Name
from rackwright.model.node_plan import refuse_repeats
from rackwright.model.outputs import now_or_later
from rackwright.model.subnet import Mac, Subnet
from rackwright.model.traffic import tcp, udp
from rackwright.remote import Cleanup, Host, Script, Step
from rackwright.remote.meaning import QUIET, runs
from rackwright.remote.script import source
from rackwright.remote.site import PACKAGES, Site
from rackwright.remote.timers import TIMERS

PORT = 8069
"""The port of the bastion's HTTP server for boot files."""
TRAFFIC = udp(69), tcp(PORT)
"""The TFTP and HTTP traffic that the bastion's firewall must allow."""
_MIRROR = "clouds/installer/scripts/mirror.sh"
_SERVER = f"http://${{next-server}}:{PORT}"
_FETCH = "url=$(debconf-get preseed/url)" + "".join(
    f" && wget -q -O /{name} ${{url%/*}}/{name}" for name in preseed.SCRIPTS
)
"""A command for the installer that downloads the helper scripts from the directory of its preseed file."""


class BareMachine(Model):
    """A machine that boots from the network. The bastion recognises it by its MAC address."""

    mac: Mac
    """The MAC address of the interface that the machine boots from."""
    address: Address
    """The IPv4 address that the machine gets. It must be in the network that the bastion serves."""


class NetbootSettings(Installer):
    """The settings of a bastion's network boot server, and of the Debian system that it installs."""

    network: Subnet | None = None
    """The network on which the bastion answers DHCP requests. The bastion must have an address in it. The
    default is the guests' network on a Libvirt cloud.
    """
    machines: Keyed[Name, BareMachine] = Field(default_factory=dict)
    """The machines to install Debian on, by host name. Libvirt guests whose image is `pxe` need not be
    listed.
    """

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        refuse_repeats(
            [each for machine in self.machines.values() for each in (machine.mac, machine.address)]
        )
        return self


def _boot_script(installer: Installer, target: preseed.Target, mac: str) -> str:
    """Return the iPXE script that starts the Debian installer on one machine."""
    answers = {key: str(value).lower() for key, value in preseed.network_answers(target).items()}
    arguments = [
        *("initrd=initrd.gz", *preseed.UNATTENDED, f"BOOTIF=01-{mac}"),
        f"url={_SERVER}/{mac}/preseed.cfg",
        *(f'{key}="{value}"' if " " in value else f"{key}={value}" for key, value in answers.items()),
        *("---", *installer.kernel_arguments),
    ]
    return f"#!ipxe\nkernel {_SERVER}/linux {' '.join(arguments)}\ninitrd {_SERVER}/initrd.gz\nboot"


def _offer_script(name: str, machine: BareMachine, files: Any, settings: Any) -> Script:
    """Return the script that puts one machine's DHCP entry and boot files on the bastion."""
    return Script.packaged(
        "clouds/installer/scripts/offer.sh",
        settings=settings,
        MACHINE=name,
        MAC=machine.mac.replace(":", "-"),
        ADDRESS=machine.address,
        FILES=files,
    )


class Netboot:
    """The DHCP, TFTP and HTTP servers on a bastion. They answer only machines that were offered something."""

    def __init__(
        self, name: str, parent: Resource, host: Host, settings: NetbootSettings, subnet: Subnet, site: Site
    ) -> None:
        self._name, self._settings, self._site = f"{name}:netboot", settings, site
        self.subnet = subnet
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
        """The step that downloads the Debian installer. It is declared only once a machine needs it.

        A second step adds a timer that keeps it current, since a point release removes the kernel modules
        that the previous installer needs.
        """
        images, name = self._settings.images, f"{self._name}:debian"
        values: dict[str, Any] = {"IMAGES": images, "PLACE": NETBOOT_FOLDER}
        script = Script.packaged(PACKAGES, _MIRROR, settings=images, **values)
        copied = Step(name, self.host, script, opts=self._options)
        script = Script.packaged(
            PACKAGES,
            TIMERS,
            "clouds/installer/scripts/keep-current.sh",
            settings=images,
            PROGRAM=source(_MIRROR),
            **values,
        )
        meaning = runs("keeps the copy of Debian's installer current")
        Step(f"{name}:timer", self.host.after(copied), script, meaning=meaning, opts=self._options)
        return copied

    @cached_property
    def _proxy(self) -> Input[str]:
        """The proxy through which the installer reaches the mirror, or ""."""

        def without_password(proxy: str) -> str:
            if urlsplit(proxy).password is None:
                return proxy
            pulumi.log.warn(
                "Debian's installer does not get site.proxy, because anyone on its network could read the "
                "password. Name a mirror that needs no proxy, or set the proxy in netboot.preseed."
            )
            return ""

        site = self._site
        if site.proxy is None or site.is_direct(str(urlsplit(self._settings.mirror).hostname)):
            return ""
        proxy: Input[str] = now_or_later(site.proxy, without_password)
        return proxy

    def _removal(self, name: str, host: Host, machine: str, options: ResourceOptions) -> Resource:
        """Declare a cleanup that stops answering `machine`, or removes the servers if `machine` is empty."""
        script = Script.packaged("clouds/installer/scripts/withdraw.sh", NODE=host.name, MACHINE=machine)
        return Cleanup(name, host, script, options, meaning=QUIET)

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
        """Serve a machine its address and the Debian installer whenever it boots from the network.

        `has_seed` says whether the machine has a cloud-init seed disk, so that cloud-init must be installed.
        """
        mac = machine.mac.replace(":", "-")

        def render(login: Sequence[Any]) -> list[str]:
            target = preseed.Target(
                hostname=name,
                user=login[0],
                public_keys=login[1],
                address=machine.address,
                subnet=self.subnet,
                has_seed=has_seed,
                proxy=login[2],
            )
            files = preseed.files(self._settings, target, {"preseed/early_command": _FETCH})
            files["boot.ipxe"] = _boot_script(self._settings, target, mac)
            return [each for pair in files.items() for each in pair]

        own = self._settings.chosen(*Installer.model_fields)
        settings = [own, self.subnet.chosen(), machine.chosen(), user, list(public_keys)]
        files = now_or_later([user, list(public_keys), self._proxy], render)
        offered = self._register(name, machine, parent, files, settings, self._debian)
        # These write the same files again. The first replaces what an earlier release put on the bastion, and
        # the second follows the proxy, which the trigger of a running offer does not cover.
        step, options = f"{self._name}:machine:{name}", ResourceOptions(parent=parent)
        script = _offer_script(name, machine, files, ())
        checked = Step(f"{step}:disk-check", self.host.after(offered), script, opts=options)
        script = _offer_script(name, machine, files, [self._proxy])
        meaning = runs("writes the installer's answers for {}", name)
        return Step(f"{step}:answers", self.host.after(checked), script, meaning=meaning, opts=options)

    def offer_script(self, name: str, machine: BareMachine, parent: Resource, script: Input[str]) -> Resource:
        """Serve a machine its address, and this iPXE script in place of the Debian installer."""
        return self._register(name, machine, parent, ["boot.ipxe", script], [machine.chosen(), script])

    def _register(
        self, name: str, machine: BareMachine, parent: Resource, files: Any, settings: Any, *after: Resource
    ) -> Resource:
        """Declare the step that registers a machine, after checking its name, MAC and address.

        `files` alternates file names and their contents. The step runs again when `settings` changes.
        """
        path = f"{self._name}.{name}".replace(":", ".")
        try:
            self.subnet.check(name, machine.address)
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
