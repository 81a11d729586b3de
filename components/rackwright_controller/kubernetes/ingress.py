"""Moves the traffic of an `Ingress` off a node that is about to be drained.

A drain leaves a DaemonSet's pods alone, so their requests would break off when the machine goes.
"""

from collections.abc import Sequence

from rackwright_controller.facts import wait_until
from rackwright_controller.guards import Guard, Objection, refuse_on
from rackwright_controller.kubernetes.kubectl import Kubectl
from rackwright_controller.kubernetes.names import DRAINING_LABEL, INGRESS_LABEL, POOL_LABEL
from rackwright_controller.kubernetes.objects import Node, Pod

_SHUTDOWN_SECONDS = 90


def hand_over(kubectl: Kubectl, node: str, its_pods: Sequence[Pod], seconds: int) -> None:
    """Stop the node's ingress pod once one on another node is ready. A pool's only node keeps its pod."""
    serving = next((pod for pod in its_pods if INGRESS_LABEL in pod.metadata.labels and pod.is_ready), None)
    if serving is None:
        return
    pool = f"{POOL_LABEL}={serving.spec.node_selector[POOL_LABEL]}"
    if len(kubectl.get_all(Node, "nodes", "-l", pool)) < 2:
        return

    def pods() -> Sequence[Pod]:
        return kubectl.get_all(Pod, "pods", "-n", serving.metadata.namespace, "-l", INGRESS_LABEL)

    def is_served_elsewhere() -> bool:
        return any(pod.is_ready and pod.spec.node_name != node for pod in pods())

    if not wait_until(is_served_elsewhere, seconds, "the ingress to be ready on another node"):
        cause = f"it is the only node on which the ingress {serving.metadata.labels[INGRESS_LABEL]} is ready"
        refuse_on([Objection(node, Guard.DRAIN, cause, f"See the pods in {serving.metadata.namespace}")])
    kubectl.patch("node", node, {"metadata": {"labels": {DRAINING_LABEL: "true"}}})
    wait_until(
        lambda: all(pod.spec.node_name != node for pod in pods()),
        _SHUTDOWN_SECONDS,
        f"the ingress on {node} to finish its requests",
    )
