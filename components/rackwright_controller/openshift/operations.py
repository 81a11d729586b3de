"""The operations on an OpenShift cluster."""

from dataclasses import dataclass

from rackwright_controller.cluster import Machine
from rackwright_controller.facts import look
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.kubernetes.operations import relabel
from rackwright_controller.openshift.cluster import OFFERS, OnCluster, OpenShiftCluster
from rackwright_controller.openshift.join import Join
from rackwright_controller.preflight import Preflight
from rackwright_controller.removal import remove
from rackwright_controller.step import Operation, Step


@dataclass(frozen=True, kw_only=True)
class Check(OnCluster):
    """Runs the guards before Pulumi deletes any resource of a node."""

    preflight: Preflight

    def run(self, step: Step) -> None:
        if not self.preflight.is_empty:
            self.preflight.check(step, OpenShiftCluster(step, self))


@dataclass(frozen=True, kw_only=True)
class Leave(OnCluster):
    """Drains and removes a worker, and withdraws its boot files from the bastion."""

    machine: Machine
    max_unavailable: int
    drain_seconds: int

    def run(self, step: Step) -> None:
        cluster, machine = OpenShiftCluster(step, self), self.machine
        remove(step, cluster, machine, max_unavailable=self.max_unavailable, drain_seconds=self.drain_seconds)
        look(lambda: step.hosts.call(self.bastion, OFFERS, "withdraw", machine.address, machine.id, "forget"))


@dataclass(frozen=True, kw_only=True)
class Relabel(OnCluster):
    """Gives the nodes of a group the labels and taints that the config declares."""

    nodes: list[str]
    wanted: LabelsAndTaints

    def run(self, step: Step) -> None:
        cluster = OpenShiftCluster(step, self)
        relabel(cluster.kubectl, list(map(cluster.node_name, self.nodes)), self.wanted)


OPERATIONS: dict[str, type[Operation]] = {
    "join": Join,
    "leave": Leave,
    "preflight": Check,
    "relabel": Relabel,
}
