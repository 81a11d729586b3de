"""The operations for any Kubernetes whose control nodes have kubectl and kubeadm's admin.conf."""

from collections.abc import Sequence
from dataclasses import dataclass

from rackwright_controller.kubernetes.bindings import BindGroups
from rackwright_controller.kubernetes.kubectl import Kubectl, KubectlOverSsh
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.kubernetes.objects import Node
from rackwright_controller.kubernetes.teardown import Teardown
from rackwright_controller.step import Operation, Step


def relabel(kubectl: Kubectl, names: Sequence[str], wanted: LabelsAndTaints) -> None:
    """Give these nodes their group's labels and taints."""
    if not names:
        return
    kubectl.connect(60)
    done = {node.name for node in kubectl.get_all(Node, "nodes") if wanted.are_on(node)}
    for name in names:
        if name not in done:
            wanted.apply(kubectl, name)


@dataclass(frozen=True, kw_only=True)
class Relabel:
    """Gives the nodes of a group the labels and taints that the config declares."""

    control_plane: str
    control_nodes: list[str]
    nodes: list[str]
    wanted: LabelsAndTaints

    def run(self, step: Step) -> None:
        relabel(KubectlOverSsh(step, self.control_plane, self.control_nodes), self.nodes, self.wanted)


OPERATIONS: dict[str, type[Operation]] = {"bind": BindGroups, "relabel": Relabel, "teardown": Teardown}
