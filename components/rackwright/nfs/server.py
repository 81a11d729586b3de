"""The NFS server on a bastion, and the nodes that it lets in."""

from pulumi import Resource, ResourceOptions

from rackwright.bastion import Bastion
from rackwright.clouds.base import Rule
from rackwright.distribution import Cluster
from rackwright.group import Group
from rackwright.kubernetes.client import Client
from rackwright.remote import Cleanup, Farewell, Script, Step
from rackwright.site import PACKAGES
from rackwright.traffic import tcp

_PORT = 2049
_EXPORTS = "nfs/exports.sh"


class Exports:
    def __init__(
        self, name: str, parent: Resource, bastion: Bastion, path: str, cluster: Cluster, client: Client
    ) -> None:
        self._name, self._parent, self._client = name, parent, client
        self._options = options = ResourceOptions(parent=parent)
        bastion.claim_port(_PORT, name)
        bastion.cloud.login.handover.add({f"{name}.nfs": "declared"})
        rules = [Rule(tcp(_PORT), firewall) for firewall in cluster.firewalls]
        advice = "If it serves NFS already, export the folder there, and name it as the server"
        host = bastion.host.after(*bastion.open_ports(name, rules, parent, advice))
        script = Script.packaged("nfs/stop.sh", BASTION=host.name, FOLDER=path)
        removal = Cleanup(f"{name}:server:removal", host, script, options)
        script = Script.packaged(PACKAGES, _EXPORTS, "nfs/serve.sh", FOLDER=path)
        self._host = host.after(Step(f"{name}:server", host.after(removal), script, opts=options))

    def add(self, group: Group) -> Resource:
        """An address stays until its node has left the cluster, whose pods need their volumes to the end."""
        bastion = self._host
        for machine in group.machines:
            script = Script.packaged(
                _EXPORTS,
                "nfs/unexport.sh",
                STORAGE=self._name,
                SERVER=bastion.name,
                NODE=machine.name,
                ADDRESS=machine.address,
            )
            # No deleted_with: it chains these, and the last would then go before the leave that it awaits.
            name = f"{self._name}:export:{machine.name}"
            Farewell(
                name,
                machine.name,
                [*self._client.hosts, bastion],
                self._client.script.then(script),
                opts=self._options,
            )
        pairs = [each for machine in group.machines for each in (machine.name, machine.address)]
        script = Script.packaged(_EXPORTS, "nfs/export.sh", settings=pairs, NODES=pairs)
        return Step(f"{self._name}:exports:{group.name}", bastion, script, opts=self._options)
