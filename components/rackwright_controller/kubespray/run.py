"""The operation that joins new nodes with Kubespray, and applies changed variables to existing ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry
from rackwright_controller.guards import departing_silent
from rackwright_controller.kubespray.cluster import KubesprayCluster, OnCluster
from rackwright_controller.kubespray.playbooks import Playbooks, Report, is_member
from rackwright_controller.removal import CONNECT_SECONDS
from rackwright_controller.step import Step

_ONLY_LABELS = "--tags", "node-label,node-taint"


@dataclass(frozen=True)
class Work:
    """The nodes that need a playbook run, by reason."""

    new: list[str]
    """The nodes on which no run has finished."""
    behind: list[str]
    """The members whose last run had other variables."""
    mislabelled: list[str]
    """The members whose variables are current, but whose labels or taints are not."""


def sort_nodes(reports: Mapping[str, Report], variables: str, labels: str) -> Work:
    """Classify nodes by comparing their reports with the wanted digests, `variables` and `labels`."""
    members = {node: report for node, report in reports.items() if report.variables}
    current = {node: report for node, report in members.items() if report.variables == variables}
    return Work(
        new=[node for node in reports if node not in members],
        behind=[node for node in members if node not in current],
        mislabelled=[node for node, report in current.items() if report.labels != labels],
    )


@dataclass(frozen=True, kw_only=True)
class Run(OnCluster):
    """Runs the playbooks that a group's nodes need in order to upgrade, join, or get labels and taints."""

    nodes: list[str]
    fresh: list[str]
    """The nodes that have not joined. Unless `is_edited`, only they are checked."""
    lost: list[str]
    """The nodes whose previous machine went away without being removed from the cluster."""
    staying: list[str]
    """The control nodes that are not about to be replaced."""
    is_edited: bool
    """Whether the group's config may differ from what was last applied, so that all nodes are checked."""
    is_control: bool
    is_founded: bool
    """Whether the cluster has been bootstrapped before, in which case it is never bootstrapped again."""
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
            control = playbooks.ask_all(self.kubectl(step).control_nodes)
            members = [node for node, report in control.items() if is_member(report)]
            if not members and (self.is_founded or not self.is_control):
                raise Failure(
                    "no control node of the cluster answers",
                    "Start them. Rackwright does not bootstrap a new cluster in its place",
                )
            for node in work.new:
                if node in self.lost:
                    playbooks.remove(
                        node, members, is_control=self.is_control, is_graceful=False, is_lost=True
                    )
            if self.is_control:
                if work.new and members:
                    self._drop_dead_voters(KubesprayCluster(step, self, playbooks))
                self._on_control(playbooks, "upgrade-cluster.yml", work.behind, members)
                self._on_control(playbooks, "cluster.yml", work.new, [*members, *work.new])
                self._on_control(playbooks, "cluster.yml", work.mislabelled, members, *_ONLY_LABELS)
            else:
                self._on_pool(playbooks, "upgrade-cluster.yml", work.behind, members)
                # scale.yml gets the key for the cluster's certificates in a play on the first control node.
                self._on_pool(playbooks, "scale.yml", work.new, members, also_on=members[:1])
                self._on_pool(playbooks, "scale.yml", work.mislabelled, members, *_ONLY_LABELS)

    def _drop_dead_voters(self, cluster: KubesprayCluster) -> None:
        """Remove the dead control nodes that are to go from etcd, which takes no member while one is down."""
        cluster.connect(CONNECT_SECONDS)
        cluster.drop_voters(departing_silent(retry(cluster.voters, CONNECT_SECONDS), self.staying))

    def _on_control(
        self, playbooks: Playbooks, playbook: str, nodes: Sequence[str], control: Sequence[str], *options: str
    ) -> None:
        """Run a playbook on all of `control` if any `nodes` need it, and record the run on those."""
        if nodes:
            playbooks.play(playbook, control, [], control, *options)
            self._note(playbooks, nodes)

    def _on_pool(
        self,
        playbooks: Playbooks,
        playbook: str,
        nodes: Sequence[str],
        control: Sequence[str],
        *options: str,
        also_on: Sequence[str] = (),
    ) -> None:
        """Run a playbook on these workers and the nodes in `also_on`, and record the run on the workers.

        facts.yml runs first, since a run that is limited to workers needs the control nodes' facts.
        """
        if nodes:
            playbooks.play("playbooks/facts.yml", control, nodes, [*control, *nodes])
            playbooks.play(playbook, control, nodes, [*also_on, *nodes], *options)
            self._note(playbooks, nodes)

    def _note(self, playbooks: Playbooks, nodes: Sequence[str]) -> None:
        for node in nodes:
            playbooks.note(node, self.variables_digest, self.labels_digest)
