"""An OpenShift cluster, whose bastion serves the machines' boot files and approves their certificates."""

from collections.abc import Sequence
from dataclasses import dataclass

from rackwright_controller.cluster import Machine
from rackwright_controller.facts import retry
from rackwright_controller.kubernetes.cluster import KubernetesCluster
from rackwright_controller.openshift.oc import Oc, Release
from rackwright_controller.step import Step

OFFERS = ["distributions/openshift/scripts/offers.sh"]


@dataclass(frozen=True, kw_only=True)
class OnCluster:
    """The arguments that every operation on an OpenShift cluster has."""

    release: Release
    kubeconfig: str
    bastion: str
    domain: str


class OpenShiftCluster(KubernetesCluster):
    """A Kubernetes cluster that is reached with oc, and whose node names end in its domain."""

    def __init__(self, step: Step, operation: OnCluster) -> None:
        super().__init__(
            step, Oc(step, operation.release, operation.kubeconfig), suffix=f".{operation.domain}"
        )

    def admit(self, node: str, entry: str | None) -> None:
        """Set a node's entry in the ConfigMap that the approver of certificate requests reads.

        The entry is the node's address, followed by `joining` while it may ask to join. None deletes it.
        """
        patch = {"data": {self.node_name(node): entry}}
        retry(lambda: self.kubectl.patch("configmap", "nodes", patch, "-n", "rackwright"), 60)

    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        self.admit(machine.name, None)
        self.delete_node(machine.name)
