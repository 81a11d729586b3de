"""Physical servers, which boot from the bastion so that a distribution can install its own system on them."""

from dataclasses import replace

from pulumi import Output, Resource, ResourceOptions

from rackwright.clouds.base import Cloud, Machine, Request, Reservation
from rackwright.clouds.boot import BootData, Ipxe
from rackwright.clouds.existing.settings import HostOptions, PhysicalServer, Redfish
from rackwright.clouds.installer.netboot import Netboot
from rackwright.config import parse, refuse
from rackwright.model.node_plan import NodePlan
from rackwright.remote import ClusterStep, Host, OnDeleteStep, Script, Step
from rackwright.remote.meaning import QUIET, Meaning
from rackwright.remote.script import Value
from rackwright.remote.site import PACKAGES
from rackwright.state.history import keep_fixed

_INSTALL = Meaning(
    create="wipes and installs {}",
    replace="wipes the disk of {}",
    destructive=["create", "replace"],
    is_machine=True,
)
_REDFISH = "clouds/existing/scripts/redfish.sh"


def netboot_of(cloud: Cloud, node: NodePlan) -> Netboot:
    """Return the cloud's network boot server. Refuse the node if no bastion provides one."""
    if not cloud.netboot:
        refuse(node.path, f"{node.name} boots from the network. Give the Bastion netboot")
    return cloud.netboot


class ServerReservation(Reservation):
    """The reservation of an entry of `servers`. It can boot only with iPXE."""

    def __init__(self, cloud: Cloud, request: Request, node: NodePlan, server: PhysicalServer) -> None:
        parse(HostOptions, node.settings.cloud_options, f"{node.path}.cloud_options")
        for setting in node.settings.chosen("cloud_init", "volumes"):
            refuse(f"{node.path}.{setting}", "a physical server has none. Leave it out")
        self._cloud, self._parent, self._node, self._server = cloud, request.parent, node, server
        self._full_name, self._path = f"{cloud.name}-{node.name}", f"{cloud.name}.servers.{node.name}"
        self.name, self.address = node.name, server.address

    def _power(self, bastion: Host, redfish: Redfish) -> Resource:
        """Declare the Redfish steps that boot the server from the network, and power it off on deletion.

        `bastion` must carry the server's id in place of its own, so that replacing the bastion does not
        restart any server.
        """
        own: dict[str, Value] = {
            "NODE": self.name,
            "URL": redfish.url,
            "LOGIN": Output.concat(redfish.user, ":", Output.secret(redfish.password)),
            "TRUST": "insecure" if redfish.insecure else redfish.ca_certificates or "",
        }
        options = ResourceOptions(parent=self._parent)
        script = Script.packaged(
            _REDFISH, "clouds/existing/scripts/power-off.sh", settings=(), BASTION=bastion.name, **own
        )
        off = OnDeleteStep(
            f"{self._full_name}:power-off",
            self.name,
            [bastion],
            script,
            triggers=[bastion.id],
            meaning=QUIET,
            opts=options,
        )
        script = Script.packaged(
            PACKAGES, _REDFISH, "clouds/existing/scripts/power-on.sh", settings=(), **own
        )
        return Step(f"{self._full_name}:power-on", bastion.after(off), script, opts=options)

    def boot(self, data: BootData) -> Machine:
        if not isinstance(data, Ipxe):
            refuse(self._path, "this distribution needs a running host. Install one, and move it to hosts")
        netboot, server = netboot_of(self._cloud, self._node), self._server
        in_order = ResourceOptions(parent=self._parent, **self._node.order.options())
        script = Script.packaged("clouds/existing/scripts/identity.sh")
        identity = ClusterStep(
            f"{self._full_name}:identity",
            self.name,
            [],
            script,
            meaning=_INSTALL.about(self._full_name),
            opts=in_order,
        )
        fixed = {f"{self._path}.address": server.address}
        keep_fixed(f"{self._full_name}:fixed", fixed, self._parent, [identity])
        ready = [netboot.offer_script(self.name, server, self._parent, data.script)]
        if server.redfish:
            ready.append(self._power(replace(netboot.host, id=identity.stdout).after(*ready), server.redfish))
        return Machine(
            name=self.name,
            resource_name=self._full_name,
            id=identity.stdout,
            address=self.address,
            public_address=self.address,
            host=None,
            ready=ready,
        )
