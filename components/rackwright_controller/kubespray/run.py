"""Bringing nodes into the cluster, and those that are in it to the declared variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.kubespray.cluster import OnCluster
from rackwright_controller.kubespray.playbooks import Playbooks, Report, is_member
from rackwright_controller.step import Step

_ONLY_LABELS = "--tags", "node-label,node-taint"


@dataclass(frozen=True)
class Work:
    """The nodes that need a run."""

    new: list[str]
    behind: list[str]
    mislabelled: list[str]


def sort_nodes(reports: Mapping[str, Report], variables: str, labels: str) -> Work:
    members = {node: report for node, report in reports.items() if report.variables}
    current = {node: report for node, report in members.items() if report.variables == variables}
    return Work(
        new=[node for node in reports if node not in members],
        behind=[node for node in members if node not in current],
        mislabelled=[node for node, report in current.items() if report.labels != labels],
    )


@dataclass(frozen=True, kw_only=True)
class Run(OnCluster):
    nodes: list[str]
    fresh: list[str]
    """Those of them that have not joined. Unless `is_edited`, only they are looked at."""
    lost: list[str]
    """Those whose predecessor went without leaving."""
    is_edited: bool
    is_control: bool
    is_founded: bool
    variables_digest: str
    labels: dict[str, Any]
    labels_digest: str

    def run(self, step: Step) -> None:
        playbooks = self.playbooks(step, self.labels)
        reports = {node: playbooks.ask(node) for node in (self.nodes if self.is_edited else self.fresh)}
        work = sort_nodes(reports, self.variables_digest, self.labels_digest)
        if not (work.new or work.behind or work.mislabelled):
            return
        with playbooks.turn():
            control = playbooks.survey(self.kubectl(step).control_nodes)
            members = [node for node, report in control.items() if is_member(report)]
            if not members and (self.is_founded or not self.is_control):
                raise Failure(
                    "no control node of the cluster answers",
                    "Start them. A second cluster is never founded in its place",
                )
            for node in work.new:
                if node in self.lost:
                    playbooks.remove(node, members, is_control=self.is_control, is_graceful=False)
            if self.is_control:
                self._on_control(playbooks, "upgrade-cluster.yml", work.behind, members)
                self._on_control(playbooks, "cluster.yml", work.new, [*members, *work.new])
                self._on_control(playbooks, "cluster.yml", work.mislabelled, members, *_ONLY_LABELS)
            else:
                self._on_pool(playbooks, "upgrade-cluster.yml", work.behind, members)
                self._on_pool(playbooks, "scale.yml", work.new, members)
                self._on_pool(playbooks, "scale.yml", work.mislabelled, members, *_ONLY_LABELS)

    def _on_control(
        self, playbooks: Playbooks, playbook: str, nodes: Sequence[str], control: Sequence[str], *options: str
    ) -> None:
        if nodes:
            playbooks.play(playbook, control, [], control, *options)
            self._note(playbooks, nodes)

    def _on_pool(
        self, playbooks: Playbooks, playbook: str, nodes: Sequence[str], control: Sequence[str], *options: str
    ) -> None:
        """A limited run needs the facts of the control nodes from an earlier one."""
        if nodes:
            playbooks.play("playbooks/facts.yml", control, nodes, [*control, *nodes])
            playbooks.play(playbook, control, nodes, nodes, *options)
            self._note(playbooks, nodes)

    def _note(self, playbooks: Playbooks, nodes: Sequence[str]) -> None:
        for node in nodes:
            playbooks.note(node, self.variables_digest, self.labels_digest)
