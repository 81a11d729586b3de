"""The operation that lets a machine boot with the running cluster's Ignition config and join it."""

import json
import time
from dataclasses import dataclass

from rackwright_controller.cluster import Machine
from rackwright_controller.errors import Failure
from rackwright_controller.facts import look, retry, wait_until
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.kubernetes.names import MACHINE_LABEL, label_of_machine
from rackwright_controller.openshift.cluster import OFFERS, OnCluster, OpenShiftCluster
from rackwright_controller.step import Step


def for_older_images(pointer: str) -> str:
    """Return the cluster's Ignition config for a role in version 3.2, if it only points at the full one.

    An upgraded cluster writes a version that the boot images of its install refuse. The machine config server
    gives each machine the full config in a version that it asks for.
    """
    config = json.loads(pointer)
    if any(value for section, value in config.items() if section != "ignition"):
        return pointer
    return json.dumps({"ignition": config["ignition"] | {"version": "3.2.0"}})


@dataclass(frozen=True, kw_only=True)
class Join(OnCluster):
    """Publishes a machine's boot files on the bastion, waits until it has joined, and withdraws them."""

    machine: Machine
    boot_files: list[str]
    """The machine's address, id, Ignition config and iPXE script, as `offer` in offers.sh takes them."""
    wanted: LabelsAndTaints
    timeout_seconds: int

    def run(self, step: Step) -> None:
        cluster, machine = OpenShiftCluster(step, self), self.machine
        cluster.connect(120)
        self._clear_predecessor(cluster)
        cluster.admit(machine.name, f"{machine.address} joining")
        if look(lambda: self._has_joined(cluster)) is not True:
            self._offer(step, cluster)
        step.say(f"waiting for {machine.name} to boot and join")
        if not wait_until(
            lambda: self._poll_and_approve(step, cluster),
            self.timeout_seconds,
            f"{self.machine.name} to boot and join",
        ):
            look(lambda: step.log.keep(cluster.kubectl.run("get", "certificatesigningrequests")))
            raise Failure(
                f"it has not joined after {self.timeout_seconds} seconds",
                f"See its console, and /srv/rackwright-boot/access.log on {self.bastion}",
            )
        own = {MACHINE_LABEL: label_of_machine(machine.id)}
        self.wanted.apply(cluster.kubectl, cluster.node_name(machine.name), own)
        cluster.admit(machine.name, machine.address)
        step.hosts.call(self.bastion, OFFERS, "withdraw", *self.boot_files[:2])

    def _clear_predecessor(self, cluster: OpenShiftCluster) -> None:
        """Delete the Node object of an earlier machine of this name. Refuse if it is a control node."""
        earlier = retry(lambda: cluster.find_node(self.machine.name), 120)
        label = earlier.metadata.labels.get(MACHINE_LABEL) if earlier else None
        if label in (None, label_of_machine(self.machine.id)):
            return
        if self.machine.is_control:
            raise Failure(
                "the cluster still has the control node that this machine replaces",
                "Remove its etcd member and its etcd secrets, "
                f"and run oc delete node {cluster.node_name(self.machine.name)}",
            )
        cluster.delete_node(self.machine.name)

    def _offer(self, step: Step, cluster: OpenShiftCluster) -> None:
        """Publish the boot files and the role's Ignition config on the bastion, unless they are there."""
        if step.hosts.succeeds(self.bastion, OFFERS, "is_offered", *self.boot_files[:2]):
            address, *_, script = self.boot_files
            step.hosts.call(self.bastion, OFFERS, "revise", address, script)
            return
        role = "master" if self.machine.is_control else "worker"
        secret = "-n", "openshift-machine-api", "secret", f"{role}-user-data-managed"
        decoded = "-o", "go-template={{.data.userData | base64decode}}"
        try:
            ignition = retry(lambda: cluster.kubectl.run("get", *secret, *decoded), self.timeout_seconds)
        except Failure:
            raise Failure(
                f"the cluster has no Ignition for a {role}", "Check its machine-config operator"
            ) from None
        step.hosts.call(self.bastion, OFFERS, "offer", for_older_images(ignition), *self.boot_files)

    def _has_joined(self, cluster: OpenShiftCluster) -> bool:
        node = cluster.find_node(self.machine.name)
        return node is not None and node.is_ready and bool(cluster.kubectl.answering_kubelets([node]))

    def _poll_and_approve(self, step: Step, cluster: OpenShiftCluster) -> bool:
        """Return whether the node has joined, and if not, run the approver on the bastion once.

        The node's two certificate requests are approved this way as they arrive.
        """
        if look(lambda: self._has_joined(cluster)) is True:
            return True
        step.hosts.run(self.bastion, "rackwright-openshift", patient=False)
        time.sleep(2)
        return False
