"""The nodes of an adopted cluster: recognising those that already run, and resetting those that leave."""

from rackwright_controller.cluster import Machine
from rackwright_controller.errors import Failure, Unreachable
from rackwright_controller.kubeadm.cluster import KubeadmCluster
from rackwright_controller.library import kubeadm_scripts
from rackwright_controller.step import Step

LIBRARY = kubeadm_scripts("member", "adopted")


def awaits_adoption(step: Step, node: str) -> bool:
    """Whether a host was a running node when it was claimed, and is not yet marked as joined."""
    return step.hosts.succeeds(node, LIBRARY, "awaits_adoption")


def check_is_member(cluster: KubeadmCluster, machine: Machine) -> None:
    """Refuse a running node unless this cluster knows it by this name, address and role."""
    hosts, name = cluster.step.hosts, machine.name
    advice = "List it as rackwright adopt prints it, or take it out of the config, which leaves it as it is"
    if hosts.call(name, LIBRARY, "cluster_ca") != hosts.call(cluster.kubectl.api_node, LIBRARY, "cluster_ca"):
        raise Failure(f"{name} is a node of another cluster than {cluster.kubectl.api_node}", advice)
    node = cluster.find_node(name)
    has_address = hosts.succeeds(name, LIBRARY, "has_address", machine.address)
    if node is None or node.address != machine.address or not has_address:
        raise Failure(f"the cluster does not know this host as the node {name} at {machine.address}", advice)
    if node.is_control != machine.is_control:
        raise Failure(f"{name} has another role in the cluster than in the config", advice)


def note_adopted(step: Step, node: str, applied: str) -> None:
    step.say(f"adopting {node}")
    step.hosts.call(node, LIBRARY, "note_adopted", applied)


def was_never_adopted(step: Step, node: str) -> bool:
    """Whether a host says that it runs a node which Rackwright has not taken over."""
    return step.hosts.answers(node) and awaits_adoption(step, node)


def reset_on_release(step: Step, machine: Machine) -> None:
    """Have the host of a node that has left reset. The hosts of an adopted cluster otherwise keep running."""
    try:
        step.hosts.call(machine.name, LIBRARY, "reset_on_release", machine.id)
    except Unreachable:
        step.note_remains(
            f"{machine.name} does not answer. Run kubeadm reset there, or it may register again."
        )
