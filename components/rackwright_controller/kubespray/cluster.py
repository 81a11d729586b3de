"""A cluster that Kubespray has set up. The guards query its API, and a playbook removes a node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rackwright_controller.cluster import Machine, Presence
from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look
from rackwright_controller.guards import Guard
from rackwright_controller.kubernetes import etcd
from rackwright_controller.kubernetes.cluster import KubernetesCluster
from rackwright_controller.kubernetes.kubectl import KubectlOverSsh
from rackwright_controller.kubernetes.names import label_of_machine
from rackwright_controller.kubespray.playbooks import Playbooks, is_member
from rackwright_controller.step import Step


@dataclass(frozen=True, kw_only=True)
class OnCluster:
    """The arguments that every operation on a Kubespray cluster has."""

    control_plane: str
    control_nodes: list[str]
    prefix: str
    """The prefix of the nodes' names in the inventory, and so in the cluster."""
    job: str = ""
    """The JSON that describes the cluster to `rackwright_ansible`. Read-only operations need none."""

    def kubectl(self, step: Step) -> KubectlOverSsh:
        return KubectlOverSsh(step, self.control_plane, self.control_nodes)

    def playbooks(
        self, step: Step, labels: dict[str, Any] | None = None, *, is_stored: bool = False
    ) -> Playbooks:
        """Return the runner for this cluster's playbooks.

        With `is_stored`, the request comes from the state, so a job that the running program hands over takes
        precedence over the stored one.
        """
        job = step.handover.files.get(f"{self.control_plane}.job", self.job) if is_stored else self.job
        return Playbooks(step, job, f"{step.handover.key}-{self.control_plane}", labels)

    def was_never_formed(self, step: Step, playbooks: Playbooks) -> bool:
        """Whether it is certain that the cluster was never bootstrapped.

        That is so if every control node reports that no Kubespray run has finished on it, and none serves the
        API.
        """
        kubectl = self.kubectl(step)
        reports = playbooks.ask_all(kubectl.control_nodes).values()
        if any(isinstance(each, Unknown) or each.variables for each in reports):
            return False
        return look(lambda: any(map(kubectl.serves, kubectl.control_nodes))) is False


class KubesprayCluster(KubernetesCluster):
    """A Kubernetes cluster whose nodes are removed with Kubespray's remove-node.yml."""

    kubectl: KubectlOverSsh

    def __init__(self, step: Step, operation: OnCluster, playbooks: Playbooks) -> None:
        super().__init__(step, operation.kubectl(step), prefix=operation.prefix)
        self._playbooks = playbooks

    def presence(self, machine: Machine) -> Presence:
        """Return whether this machine is a member, is absent, or has been replaced.

        Kubespray's nodes have no machine label, so the running program hands over which machine each node
        has.
        """
        declared = self.step.handover.files.get(f"{self.node_name(machine.name)}.machine")
        if declared not in (None, label_of_machine(machine.id)):
            return Presence.SUCCEEDED
        return super().presence(machine)

    def drop_voters(self, nodes: Sequence[str]) -> None:
        """Remove dead control nodes from etcd alone. Their own removal runs the guards, and does the rest."""
        etcdctl = partial(self.step.hosts.run, self.kubectl.api_node, "etcdctl.sh")
        for node in nodes:
            self.step.say(f"removing {node}, which does not answer, from etcd")
            etcd.drop_member(etcdctl, self.node_name(node), self.get_node(node).address)

    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        node, playbooks = machine.name, self._playbooks
        with playbooks.turn():
            reports = playbooks.ask_all([each for each in self.kubectl.control_nodes if each != node])
            members = [each for each, report in reports.items() if is_member(report)]
            if not members:
                raise Failure("no other control node that Kubespray has set up answers", "Start them")
            self.drop_voters(silent_voters)
            is_lost = not self.step.hosts.answers(node)
            is_graceful = not is_lost and Guard.DRAIN not in self.step.forced(node)
            playbooks.remove(
                node, members, is_control=machine.is_control, is_graceful=is_graceful, is_lost=is_lost
            )
        playbooks.forget(node)
