"""The HTTP server on the bastion from which each machine gets its own boot files until it is installed."""

from collections.abc import Sequence

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds import ignition
from rackwright.clouds.base import Machine, Rule
from rackwright.clouds.boot import BootData, Ignition, Ipxe
from rackwright.distributions.base import Cluster
from rackwright.distributions.openshift import boot_files
from rackwright.distributions.openshift.settings import OpenShiftSettings
from rackwright.model.outputs import gather
from rackwright.model.traffic import tcp
from rackwright.nodes.group import Group
from rackwright.remote import Cleanup, Host, Script, Step
from rackwright.remote.meaning import QUIET, runs
from rackwright.remote.site import PACKAGES

PORT = 8080
OFFERS = "distributions/openshift/scripts/offers.sh"


class BootServer:
    """Declares the boot server and its firewall rules, and builds the files that it serves."""

    host: Host
    """The bastion. A step that uses this host waits until the server is running."""

    def __init__(self, settings: OpenShiftSettings, cluster: Cluster) -> None:
        assert cluster.bastion
        self._settings, self._cluster, bastion = settings, cluster, cluster.bastion
        self._url = Output.format("http://{}:{}", bastion.private_address, PORT)
        self._options = ResourceOptions(parent=cluster.component)
        bastion.claim_port(PORT, cluster.path)
        rules = [Rule(tcp(PORT), firewall) for firewall in cluster.firewalls]
        host = bastion.host.after(*bastion.firewall.allow(f"{cluster.path}-boot", rules, cluster.component))
        name = f"{cluster.name}:boot-server"
        script = Script.packaged("distributions/openshift/scripts/stop-serving.sh", BASTION=host.name)
        removal = Cleanup(f"{name}:removal", host, script, self._options, meaning=QUIET)
        script = Script.packaged(PACKAGES, "distributions/openshift/scripts/serve.sh", PORT=PORT)
        self.host = host.after(Step(name, host.after(removal), script, opts=self._options))

    def boot_data(self) -> BootData:
        """Return boot data that points a machine at the server.

        It is the same for all machines and holds no secret, because the server knows each by its address.
        """
        if self._cluster.boot is Ipxe:
            return Ipxe(Output.concat(self._url, "/boot.ipxe"))
        return Ignition(Output.concat(self._url, "/config.ign").apply(ignition.document))

    def mirror(self, artifacts: Input[Sequence[str]]) -> list[Resource]:
        """Declare the steps that put CoreOS's files on the bastion. Only a network boot needs them."""
        if self._cluster.boot is not Ipxe:
            return []
        script = Script.packaged(PACKAGES, "distributions/openshift/scripts/mirror.sh", ARTIFACTS=artifacts)
        live = Script.packaged("distributions/openshift/scripts/live.sh", CONFIG=boot_files.live_config())
        name, meaning = f"{self._cluster.name}:coreos", runs("serves the check of the install disk")
        return [
            Step(name, self.host, script, opts=self._options),
            Step(f"{name}:live", self.host, live, meaning=meaning, opts=self._options),
        ]

    def files(self, group: Group, machine: Machine, host_key: Input[str] | None = None) -> list[Input[str]]:
        """Return a machine's address, id, Ignition config and iPXE script, for `offer` in offers.sh."""
        settings, disks = self._settings, self._settings.install_disks
        named = disks.get(machine.name) or disks.get(group.name) or settings.install_disk
        disk = named or machine.system_disk or boot_files.ONLY_DISK
        inner = [settings.pod_cidr, settings.service_cidr, "100.64.0.0/10"]
        trusted = [*machine.trusted, *inner] if machine.trusted else []
        own = gather([self._url, f"{machine.name}.{settings.domain}", trusted, host_key])
        return [
            machine.address,
            machine.id,
            own.apply(lambda known: boot_files.node_config(*known)),
            self._url.apply(lambda url: boot_files.install_script(url, disk, settings.kernel_arguments)),
        ]
