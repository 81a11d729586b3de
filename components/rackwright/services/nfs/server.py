"""The NFS server on a bastion, and its exports to a cluster's nodes."""

from collections.abc import Sequence

from pulumi import Resource, ResourceOptions

from rackwright.clouds.base import Firewall, Rule
from rackwright.model.traffic import tcp
from rackwright.nodes.bastion_host import BastionHost
from rackwright.nodes.group import Group
from rackwright.remote import Cleanup, Host, OnDeleteStep, Script, Step
from rackwright.remote.meaning import QUIET, destroys, runs
from rackwright.remote.site import PACKAGES

_PORT = 2049
_EXPORTS = "services/nfs/scripts/exports.sh"


class Exports:
    """Sets up an NFS server for `path` on the bastion, and exports it to the groups passed to `add`.

    The NFS port is opened to the members of `firewalls`. `api_hosts` and `api_script` let a step ask the
    cluster whether a node has left.
    """

    def __init__(
        self,
        name: str,
        parent: Resource,
        bastion: BastionHost,
        path: str,
        firewalls: Sequence[Firewall],
        api_hosts: Sequence[Host],
        api_script: Script,
    ) -> None:
        self._name, self._api_hosts, self._api_script = name, api_hosts, api_script
        self._options = options = ResourceOptions(parent=parent)
        bastion.claim_port(_PORT, name)
        # This tells unexport.sh that the program still declares the storage.
        bastion.cloud.login.handover.add({f"{name}.nfs": "declared"})
        rules = [Rule(tcp(_PORT), firewall) for firewall in firewalls]
        advice = "If it serves NFS already, export the folder there, and name it as the server"
        host = bastion.host.after(*bastion.open_ports(name, rules, parent, advice))
        script = Script.packaged("services/nfs/scripts/stop.sh", BASTION=host.name, FOLDER=path)
        removal = Cleanup(
            f"{name}:server:removal", host, script, options, meaning=destroys("stops the NFS server")
        )
        script = Script.packaged(PACKAGES, _EXPORTS, "services/nfs/scripts/serve.sh", FOLDER=path)
        meaning = runs("sets up the NFS server")
        server = Step(f"{name}:server", host.after(removal), script, meaning=meaning, opts=options)
        self._host = host.after(server)

    def add(self, group: Group) -> Resource:
        """Export to a group's nodes, and return the step that does so.

        A removed node keeps its export until it has left the cluster, because its pods need their volumes
        until then.
        """
        bastion = self._host
        for machine in group.machines:
            script = Script.packaged(
                _EXPORTS,
                "services/nfs/scripts/unexport.sh",
                STORAGE=self._name,
                SERVER=bastion.name,
                NODE=machine.name,
                ADDRESS=machine.address,
            )
            # Do not set deleted_with here. It chains these resources, and one of them would then be deleted
            # before the leave step that it waits for.
            name = f"{self._name}:export:{machine.name}"
            OnDeleteStep(
                name,
                machine.name,
                [*self._api_hosts, bastion],
                self._api_script.then(script),
                meaning=QUIET,
                opts=self._options,
            )
        pairs = [each for machine in group.machines for each in (machine.name, machine.address)]
        script = Script.packaged(_EXPORTS, "services/nfs/scripts/export.sh", settings=pairs, NODES=pairs)
        meaning = runs("exports to the nodes of {}", group.name)
        return Step(
            f"{self._name}:exports:{group.name}", bastion, script, meaning=meaning, opts=self._options
        )
