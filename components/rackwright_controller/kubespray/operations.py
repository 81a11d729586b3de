"""The operations on a Kubespray cluster."""

from dataclasses import dataclass

from rackwright_controller.cluster import Machine
from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look
from rackwright_controller.kubespray.cluster import KubesprayCluster, OnCluster
from rackwright_controller.kubespray.playbooks import is_member
from rackwright_controller.kubespray.run import Run
from rackwright_controller.preflight import Preflight
from rackwright_controller.removal import remove
from rackwright_controller.step import Operation, Step, names_forced_by_environment

_DRAIN_SECONDS = 360
"""Kubespray's own default."""


@dataclass(frozen=True, kw_only=True)
class Check(OnCluster):
    """Runs the guards before Pulumi deletes any resource of a node."""

    preflight: Preflight

    def run(self, step: Step) -> None:
        if self.preflight.is_empty:
            return
        playbooks = self.playbooks(step)
        if not self.was_never_formed(step, playbooks):
            self.preflight.check(step, KubesprayCluster(step, self, playbooks))


@dataclass(frozen=True, kw_only=True)
class Leave(OnCluster):
    """Drains a node and removes it from the cluster, unless the cluster was never bootstrapped."""

    machine: Machine
    identity: str
    """The node's inventory name, address and system, stored because the node may not answer."""
    max_unavailable: int

    def run(self, step: Step) -> None:
        playbooks = self.playbooks(step, is_stored=True)
        if self.was_never_formed(step, playbooks):
            return
        playbooks.introduce(self.machine.name, self.identity)
        cluster = KubesprayCluster(step, self, playbooks)
        remove(
            step, cluster, self.machine, max_unavailable=self.max_unavailable, drain_seconds=_DRAIN_SECONDS
        )


@dataclass(frozen=True, kw_only=True)
class Reset(OnCluster):
    """Runs reset.yml on hosts that outlive the cluster, unless they have left it already."""

    nodes: list[str]
    is_control: bool

    def run(self, step: Step) -> None:
        playbooks = self.playbooks(step, is_stored=True)
        with playbooks.turn():
            reports = playbooks.ask_all(self.nodes)
            for node, report in reports.items():
                if isinstance(report, Unknown):
                    step.note_remains(f"{node} is not reset, and may still run Kubernetes: {report.reason}.")
            used = [node for node, report in reports.items() if is_member(report)]
            if not used:
                return
            try:
                control, workers = used, []
                if not self.is_control:
                    reports = playbooks.ask_all(self.kubectl(step).control_nodes)
                    control, workers = [node for node, report in reports.items() if is_member(report)], used
                    playbooks.play("playbooks/facts.yml", control, workers, [*control, *used])
                playbooks.play("reset.yml", control, workers, used)
            except Failure:
                step.note_remains(
                    f"Kubespray's reset.yml has failed, so {' '.join(used)} may still run Kubernetes."
                )


@dataclass(frozen=True, kw_only=True)
class Forget(OnCluster):
    """Removes from AWX what the playbook runs have created there.

    It uses the AWX address in its stored job, and ignores a job that the running program hands over.
    """

    def run(self, step: Step) -> None:
        if "awx" not in names_forced_by_environment():
            self.playbooks(step).ansible("forget")


@dataclass(frozen=True, kw_only=True)
class Kubeconfig:
    """Returns the administrator's kubeconfig, in base64."""

    control_nodes: list[str]

    def run(self, step: Step) -> str:
        def read(node: str) -> str | Unknown:
            return look(lambda: step.hosts.run(node, "base64", "-w", "0", "/etc/kubernetes/admin.conf"))

        for config in map(read, self.control_nodes):
            if not isinstance(config, Unknown) and config:
                return config
        raise Failure("no control node has /etc/kubernetes/admin.conf", "Check that they run")


OPERATIONS: dict[str, type[Operation]] = {
    "forget": Forget,
    "kubeconfig": Kubeconfig,
    "leave": Leave,
    "preflight": Check,
    "reset": Reset,
    "run": Run,
}
