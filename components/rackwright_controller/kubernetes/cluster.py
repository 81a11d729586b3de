"""Inspecting, draining and removing the nodes of any Kubernetes cluster."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager

from rackwright_controller.cluster import Cluster, Machine, Presence
from rackwright_controller.errors import CommandFailed, Failure
from rackwright_controller.facts import Fact, Unknown, look, retry, wait_until
from rackwright_controller.guards import Guard, LocalVolume, Member, Objection, refuse_on
from rackwright_controller.kubernetes import ingress, placement
from rackwright_controller.kubernetes.kubectl import Kubectl
from rackwright_controller.kubernetes.lease import Lease
from rackwright_controller.kubernetes.names import (
    DOWN_ANNOTATION,
    DRAINING_LABEL,
    MACHINE_LABEL,
    POOL_LABEL,
    label_of_machine,
)
from rackwright_controller.kubernetes.objects import (
    Node,
    PersistentVolume,
    Pod,
)
from rackwright_controller.step import Step

_NOT_READY_SECONDS = 90
"""How long to wait for a silent node to lose its Ready status. By default Kubernetes takes 50 seconds."""
_SCHEDULING_SECONDS = 20
"""How long the pods that replace evicted ones may take to be scheduled."""


class KubernetesCluster(Cluster):
    """Implements `Cluster` with kubectl.

    A node's name in Kubernetes is `prefix`, its name in the stack, and `suffix`.
    """

    def __init__(self, step: Step, kubectl: Kubectl, *, prefix: str = "", suffix: str = "") -> None:
        self.step, self.kubectl, self._prefix, self._suffix = step, kubectl, prefix, suffix
        self._evicted: Sequence[Pod] = ()
        self._earlier_pods: set[str] = set()

    def node_name(self, node: str) -> str:
        """Return the name in Kubernetes for a node's name in the stack."""
        return f"{self._prefix}{node}{self._suffix}"

    def stack_name(self, node: Node) -> str:
        """Return the name that a Kubernetes node has in the stack."""
        return node.name.removeprefix(self._prefix).removesuffix(self._suffix)

    def find_node(self, node: str) -> Node | None:
        return self.kubectl.find(Node, "nodes", self.node_name(node))

    def get_node(self, node: str) -> Node:
        found = self.find_node(node)
        if found is None:
            raise Failure(
                f"the cluster has no node {self.node_name(node)}", "See journalctl -u kubelet there"
            )
        return found

    def nodes(self) -> Sequence[Node]:
        if found := self.kubectl.get_all(Node, "nodes"):
            return found
        raise Failure("the cluster lists no node at all", "Check its API server")

    def pods_on(self, node: str) -> Sequence[Pod]:
        selector = f"spec.nodeName={self.node_name(node)}"
        return self.kubectl.get_all(Pod, "pods", "--all-namespaces", "--field-selector", selector)

    def connect(self, seconds: float, last: str | None = None) -> None:
        self.kubectl.connect(seconds, last)

    def presence(self, machine: Machine) -> Presence:
        found = self.find_node(machine.name)
        if found is None:
            return Presence.ABSENT
        return Presence.SUCCEEDED if self.is_another_machine(found, machine) else Presence.MEMBER

    def is_another_machine(self, node: Node, machine: Machine) -> bool:
        """Whether the Node object is known to belong to another machine.

        A node without the machine label is taken to be this machine, so that the guards are asked.
        """
        return node.metadata.labels.get(MACHINE_LABEL) not in (None, label_of_machine(machine.id))

    def is_down(self, node: str) -> bool:
        """Whether the node is not Ready.

        If it is Ready but its kubelet does not answer, this first waits for Kubernetes to notice.
        """

        def is_status_accurate() -> bool:
            found = self.get_node(node)
            return not found.is_ready or bool(self.kubectl.answering_kubelets([found]))

        wait_until(is_status_accurate, _NOT_READY_SECONDS, "the API to notice which nodes are down")
        return not self.get_node(node).is_ready

    def local_volumes(self, machine: Machine) -> Sequence[LocalVolume]:
        volumes = self.kubectl.get_all(PersistentVolume, "persistentvolumes")
        if not volumes:
            return []
        found = self.find_node(machine.name)
        labels = found.metadata.labels if found else {}
        return placement.local_volumes(
            volumes, self.node_name(machine.name), labels, self.pods_on(machine.name)
        )

    def unmanaged_workloads(self, node: str) -> Sequence[str]:
        return placement.unmanaged(self.pods_on(node))

    def homeless_workloads(self, node: str, leaving: Collection[str]) -> Sequence[str]:
        staying = [each for each in self.nodes() if self.stack_name(each) not in leaving]
        return placement.homeless(self.pods_on(node), staying)

    def members(self, group: str) -> Sequence[Member]:
        nodes = [each for each in self.nodes() if each.metadata.labels.get(POOL_LABEL) == group]
        answering = self.kubectl.answering_kubelets([each for each in nodes if each.is_ready])

        def is_healthy(node: Node) -> bool:
            return node.name in answering and (not node.is_control or self.kubectl.serves_at(node.address))

        return [Member(self.stack_name(each), is_healthy(each), each.is_taken_down) for each in nodes]

    def voter_addresses(self, control: Sequence[Node]) -> Mapping[str, str]:
        """Return the address of each member of the quorum by name. By default these are the control nodes."""
        return {self.stack_name(each): each.address for each in control}

    def voters(self) -> Mapping[str, Fact[bool]]:
        control = [each for each in self.nodes() if each.is_control]
        alive = self.kubectl.answering_kubelets([each for each in control if each.is_ready])

        def works(name: str, address: str) -> Fact[bool]:
            serves = look(lambda: self.kubectl.serves_at(address))
            # One failed request is too little evidence for removing a node from the quorum.
            if serves is False and self.node_name(name) in alive:
                return Unknown(f"{name} runs, but does not serve the API")
            return serves

        return {name: works(name, address) for name, address in self.voter_addresses(control).items()}

    def lock(self, group: str) -> AbstractContextManager[Callable[[], None]]:
        return Lease(self.kubectl, f"rackwright-lock-{group}").held()

    def take_down(self, node: str) -> None:
        found = self.get_node(node)
        if not found.is_taken_down:
            before = "cordoned" if found.spec.unschedulable else "open"
            patch = {"metadata": {"annotations": {DOWN_ANNOTATION: before}}, "spec": {"unschedulable": True}}
            self.kubectl.patch("node", found.name, patch)

    def put_back(self, node: str) -> None:
        found = self.get_node(node)
        if DRAINING_LABEL in found.metadata.labels:
            self.kubectl.patch("node", found.name, {"metadata": {"labels": {DRAINING_LABEL: None}}})
        if before := found.metadata.annotations.get(DOWN_ANNOTATION):
            spec = {} if before == "cordoned" else {"unschedulable": None}
            self.kubectl.patch(
                "node", found.name, {"metadata": {"annotations": {DOWN_ANNOTATION: None}}, "spec": spec}
            )

    def drain(self, node: str, seconds: int) -> Sequence[str]:
        everywhere = self.kubectl.get_all(Pod, "pods", "--all-namespaces")
        self._earlier_pods = {pod.metadata.uid for pod in everywhere}
        its_pods = [pod for pod in everywhere if pod.spec.node_name == self.node_name(node)]
        self._evicted = [pod for pod in its_pods if pod.must_move]
        ingress.hand_over(self.kubectl, self.node_name(node), its_pods, seconds)
        flags = ["--ignore-daemonsets", "--delete-emptydir-data", "--skip-wait-for-delete-timeout=30"]
        if Guard.UNMANAGED_PODS in self.step.forced(node):
            flags.append("--force")
        try:
            self.kubectl.run(
                "drain", self.node_name(node), *flags, f"--timeout={seconds}s", seconds=seconds + 120
            )
        except CommandFailed:
            if staying := [pod.full_name for pod in self.pods_on(node) if pod.must_move]:
                return staying
            raise
        self._await_unmounts(node, seconds)
        return ()

    def _await_unmounts(self, node: str, seconds: int) -> None:
        """Wait until a drained node has unmounted its pods' volumes, and refuse if it has not in time.

        The kubelet does that only after the pods have gone. A machine that is deleted sooner loses what it
        has yet to write, and Kubernetes keeps the volumes from other nodes for six minutes.
        """

        def mounted() -> list[str]:
            found = self.get_node(node)
            if not found.status.volumes_in_use:
                return []
            volumes = self.kubectl.get_all(PersistentVolume, "persistentvolumes")
            return placement.left_mounted(found, volumes, self.pods_on(node))

        if wait_until(lambda: not mounted(), seconds, f"{node} to unmount its volumes"):
            return
        if claims := mounted():
            cause = (
                f"the volumes of these claims are still mounted after {seconds} seconds: {' '.join(claims)}"
            )
            refuse_on([Objection(node, Guard.DRAIN, cause, "See journalctl -u kubelet there")])

    def stranded_workloads(self, node: str) -> Sequence[str]:
        """Return the unscheduled pods that replace those which the last `drain` evicted."""
        evicted = Counter(pod.controller.uid for pod in self._evicted if pod.controller)

        def replacement_pods() -> list[Pod]:
            pods = self.kubectl.get_all(Pod, "pods", "--all-namespaces")
            fresh = [pod for pod in pods if pod.metadata.uid not in self._earlier_pods]
            return [pod for pod in fresh if pod.controller and pod.controller.uid in evicted]

        def are_placed() -> bool:
            placed = [pod.controller for pod in replacement_pods() if pod.spec.node_name]
            return evicted <= Counter(owner.uid for owner in placed if owner)

        if not evicted or wait_until(are_placed, _SCHEDULING_SECONDS, "the evicted pods to get other nodes"):
            return ()
        return [pod.full_name for pod in replacement_pods() if not pod.spec.node_name]

    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        self.delete_node(machine.name)

    def delete_node(self, node: str) -> None:
        retry(lambda: self.kubectl.run("delete", "node", "--ignore-not-found", self.node_name(node)), 60)
