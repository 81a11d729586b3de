"""A kubeadm cluster, whose control nodes are also the members of its etcd."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from rackwright_controller.cluster import Machine
from rackwright_controller.errors import CommandFailed, Failure
from rackwright_controller.kubernetes import etcd
from rackwright_controller.kubernetes.cluster import KubernetesCluster
from rackwright_controller.kubernetes.kubectl import KubectlOverSsh
from rackwright_controller.kubernetes.names import MACHINE_LABEL
from rackwright_controller.kubernetes.objects import Node
from rackwright_controller.step import Step

_ETCD_PKI = "/etc/kubernetes/pki/etcd", "/etc/kubernetes/ssl/etcd"
"""Where an etcd pod has its certificates. The second is Kubespray's, until an adopted node is updated."""


class KubeadmCluster(KubernetesCluster):
    """A Kubernetes cluster whose quorum is that of the etcd on its control nodes."""

    kubectl: KubectlOverSsh

    def __init__(self, step: Step, kubectl: KubectlOverSsh, version: str = "") -> None:
        super().__init__(step, kubectl)
        self._version = version

    def is_another_machine(self, node: Node, machine: Machine) -> bool:
        """Whether the Node object is known to belong to another machine.

        Rackwright's kubelets register with the machine label. A node without that label is another machine if
        it reports addresses and none of them is this machine's.
        """
        if MACHINE_LABEL in node.metadata.labels:
            return super().is_another_machine(node, machine)
        addresses = [each.address for each in node.status.addresses]
        return bool(addresses) and machine.address not in addresses

    def _etcdctl_on(self, node: str, pki: str, arguments: Sequence[str]) -> str:
        login = (
            f"--cacert={pki}/ca.crt",
            f"--cert={pki}/healthcheck-client.crt",
            f"--key={pki}/healthcheck-client.key",
        )
        return self.kubectl.run(
            "exec", "-n", "kube-system", f"etcd-{node}", "--", "etcdctl", *login, *arguments
        )

    def _etcdctl(self, *arguments: str, avoid: Sequence[str] = ()) -> str:
        """Run etcdctl in the etcd pod of a control node that works."""
        candidates = [each for each in self.nodes() if each.is_control and each.name not in avoid]
        candidates.sort(key=lambda each: (each.name != self.kubectl.api_node, not each.is_ready))
        failure = Failure("no other control node runs etcd", "Bring the other control nodes back")
        for node in candidates:
            for pki in _ETCD_PKI:
                try:
                    return self._etcdctl_on(node.name, pki, arguments)
                except Failure as latest:
                    failure = latest
                    lacks_folder = isinstance(latest, CommandFailed) and f"open {pki}/" in latest.stderr
                    if not lacks_folder:
                        break
        raise failure

    def voter_addresses(self, control: Sequence[Node]) -> Mapping[str, str]:
        """Return the address of each etcd member by name.

        A member without a name gets that of the control node at its address, or else the address itself.
        """
        names = {each.address: each.name for each in control}
        members = etcd.members(self._etcdctl)
        return {each.name or names.get(each.address, each.address): each.address for each in members}

    def drop_member(self, name: str, address: str) -> None:
        """Remove the etcd member with this name or address. etcd refuses if it would lose its quorum."""
        etcd.drop_member(partial(self._etcdctl, avoid=[name]), name, address)

    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        if machine.is_control:
            # Switch to another API server, since this node's stops working when its etcd member is removed.
            if self.kubectl.api_node == machine.name:
                others = [
                    each.address for each in self.nodes() if each.is_control and each.name != machine.name
                ]
                self.kubectl.server = next(filter(self.kubectl.serves_at, others), "")
            for name in silent_voters:
                self.drop_member(name, "")
            self.drop_member(machine.name, machine.address)
        self.delete_node(machine.name)

    def serves(self, node: str) -> bool:
        return self.kubectl.serves(node)

    def check_snapshot(self, description: str) -> None:
        if description != self._version:
            raise Failure(f"it is of Kubernetes {description or 'unknown'}, and version is {self._version}")


@dataclass(frozen=True, kw_only=True)
class OnCluster:
    """The arguments that every operation on a kubeadm cluster has."""

    control_plane: str
    """The name of the group of control nodes."""
    control_nodes: list[str]

    def cluster(self, step: Step, version: str = "") -> KubeadmCluster:
        return KubeadmCluster(step, KubectlOverSsh(step, self.control_plane, self.control_nodes), version)
