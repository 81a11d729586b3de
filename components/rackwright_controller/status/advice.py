"""Decides what to advise for a whole stack. It is a pure function of what was seen.

An edit that deletes something is advised only for a node that is lost, and says what it loses.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from rackwright_controller.facts import Unknown
from rackwright_controller.status.diagnosis import Diagnosis, diagnose
from rackwright_controller.status.model import CONTROL, WORKERS, Backup, ClusterView, Node, Observation

_EXPIRY_WARNING = timedelta(days=14)
_RUN_UP = "The config asks for its replacement already. To carry that out, run pulumi up without --target."


@dataclass(frozen=True)
class Replace:
    """The advice to give a node a new machine. `loses` describes the data that is lost with the old one."""

    node: Node
    loses: str


@dataclass(frozen=True)
class TrustKey:
    """The advice to pin another host key for an existing host, which then joins again."""

    node: Node
    key: str
    loses: str


@dataclass(frozen=True)
class Restore:
    """The advice to replace all control nodes, and restore the cluster from its latest snapshot."""

    control: Sequence[Node]
    needs_id: bool
    """Whether the snapshot must be given by id, since `restore` is still `latest` from the last restore."""
    unreachable: Sequence[Node]
    """The nodes that count as lost only because the operator says so, which `pulumi up` must be told too."""
    loses: str


Edit = Replace | TrustKey | Restore


@dataclass(frozen=True)
class Finding:
    """One node with its observation, its diagnosis, and the view of its cluster."""

    node: Node
    seen: Observation
    diagnosis: Diagnosis
    view: ClusterView | None


@dataclass
class Advice:
    """Everything that `rackwright status` has to tell the operator about a stack."""

    findings: Sequence[Finding]
    is_healthy: bool
    notes: list[str] = field(default_factory=list)
    steps: list[tuple[str, str]] = field(default_factory=list)
    """Pairs of the name of a node or group, and a repair to try for it that loses no data."""
    edits: list[Edit] = field(default_factory=list)
    """The config edits that are advised."""
    can_be_given_up: list[str] = field(default_factory=list)
    """The nodes that the operator may declare lost."""


def advise(
    seen: Mapping[Node, Observation], backups: Mapping[str, Backup], given_up: Collection[str], now: datetime
) -> Advice:
    """Return the advice for a stack.

    `backups` is keyed by cluster. `given_up` has the names of the nodes that the operator has declared lost.
    """
    by_name = {(node.cloud, node.name): each for node, each in seen.items()}
    views = {node.cluster: each.view for node, each in seen.items() if isinstance(each.view, ClusterView)}
    findings = []
    for node, each in seen.items():
        bastion, view = by_name.get((node.cloud, node.via or "")), views.get(node.cluster)
        findings.append(Finding(node, each, diagnose(node, each, bastion, view, node.name in given_up), view))

    advice = Advice(findings, is_healthy=all(each.diagnosis.is_healthy for each in findings))
    control: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.node.role == CONTROL:
            control.setdefault(finding.node.cluster, []).append(finding)
    down = [cluster for cluster, members in control.items() if not _has_quorum(members)]

    for finding in findings:
        _note_host(advice, finding, now)
        _advise_node(advice, finding, is_cluster_down=finding.node.cluster in down)
        if finding.node.name in given_up and not finding.diagnosis.is_lost:
            advice.notes.append(f"{finding.node.name} does not count as lost, for what was seen of it.")
    for cluster in down:
        _advise_cluster(advice, control[cluster], backups.get(cluster))
    return advice


def _has_quorum(control: Sequence[Finding]) -> bool:
    """Whether the cluster's API answers or, if it has no probe, most of its control nodes are up."""
    if control[0].node.probe:
        return control[0].view is not None
    return 2 * sum(each.diagnosis.is_healthy for each in control) > len(control)


def _note_host(advice: Advice, finding: Finding, now: datetime) -> None:
    """Add notes on a host's SSH errors, failed units and expiring certificates.

    Certificates that have expired or cannot be read also mark the stack as unhealthy.
    """
    name, seen = finding.node.name, finding.seen
    if seen.ssh_error:
        advice.notes.append(f"{name}: {seen.ssh_error}")
    if seen.login != "works":
        return
    facts = {"failed units": seen.failed_units, "disks": seen.full_disks, "certificates": seen.expiries}
    for what, fact in facts.items():
        if isinstance(fact, Unknown):
            advice.notes.append(f"{name}: cannot read its {what}: {fact.reason}")
    if not isinstance(seen.failed_units, Unknown):
        advice.notes += [f"{name}: {unit} has failed. See its journal." for unit in seen.failed_units]
    if isinstance(seen.expiries, Unknown):
        advice.is_healthy = False
    elif seen.expiries and (first := min(seen.expiries)).when < now + _EXPIRY_WARNING:
        note = f"{name}: {first.file} is valid until {first.when:%F}."
        if first.file.startswith("/etc/kubernetes") and finding.node.probe == "kubeadm":
            note += " Set the distribution's renew_certificates to a value that you have not used before."
        advice.notes.append(note)
        advice.is_healthy &= first.when > now


def _advise_node(advice: Advice, finding: Finding, is_cluster_down: bool) -> None:
    node, seen, diagnosis = finding.node, finding.seen, finding.diagnosis
    if diagnosis.is_healthy:
        return
    advice.steps += [(node.name, step) for step in diagnosis.steps]
    if is_cluster_down:
        if node.role == CONTROL and diagnosis.can_be_given_up:
            advice.can_be_given_up.append(node.name)
        elif node.role != CONTROL and diagnosis.is_lost:
            advice.steps.append((node.name, "It is lost. Repair the control nodes, and run status again."))
    elif node.is_replacement_pending and (diagnosis.is_lost or diagnosis.can_be_given_up):
        advice.steps.append((node.name, _RUN_UP))
    elif _can_trust_key(finding):
        advice.edits.append(TrustKey(node, seen.offered_key, _loss(finding)))
    elif diagnosis.can_be_given_up:
        advice.can_be_given_up.append(node.name)
    elif diagnosis.is_lost:
        _advise_lost_node(advice, finding)


def _can_trust_key(finding: Finding) -> bool:
    """Whether to advise pinning the host key that an existing host offers.

    The operator need not declare the host lost first. Making the edit says as much, since they check the key
    on the console beforehand.
    """
    may_be_lost = finding.diagnosis.is_lost or finding.diagnosis.can_be_given_up
    return finding.node.is_existing_host and bool(finding.seen.offered_key) and may_be_lost


def _advise_lost_node(advice: Advice, finding: Finding) -> None:
    node, loses = finding.node, _loss(finding)
    if finding.seen.power == "gone":
        step = "Its server was deleted outside Pulumi. Run pulumi refresh, and then pulumi up."
        advice.steps.append((node.name, f"{step} That has lost {loses}"))
    elif node.is_existing_host and finding.seen.login != "works":
        step = f"Start {node.name}, or take it out of the nodes of {node.group}, or swap it for another."
        advice.steps.append((node.name, f"{step} Its cluster or fleet then does without {loses}"))
    else:
        advice.edits.append(Replace(node, loses))


def _loss(finding: Finding) -> str:
    """Describe what is lost with a node's machine. The text begins in the middle of a sentence."""
    node = finding.node
    text = "what Rackwright has set up on it" if node.is_existing_host else "all that is on its root disk"
    text += "."
    if node.role in (CONTROL, WORKERS):
        volumes = finding.view.local_volumes if finding.view else Unknown("its cluster was not asked")
        if isinstance(volumes, Unknown):
            text += f" It may hold local volumes, which cannot be listed: {volumes.reason}."
        elif claims := volumes.get(node.name):
            text += f" These claims are bound to its local volumes: {', '.join(claims)}."
    if node.has_data_volumes:
        text += " What lies on its data volumes stays."
    return text


def _advise_cluster(advice: Advice, control: Sequence[Finding], backup: Backup | None) -> None:
    """Advise on a cluster that does not answer.

    A restore is advised only if so many control nodes are lost that the rest cannot form a quorum.
    """
    group = control[0].node.group
    lost = [each for each in control if each.diagnosis.is_lost]
    is_pending = all(each.node.is_replacement_pending for each in control)
    if backup and is_pending and backup.asked_restore not in ("", backup.last_restored):
        step = "The config asks for a restore already. To carry it out, run pulumi up without --target."
    elif 2 * (len(control) - len(lost)) > len(control):
        step = "Its cluster does not answer. It needs most of its control nodes, so bring those back first."
    elif backup is None:
        step = (
            "It has lost its quorum, and has no backup. Replace no control node: "
            "their disks hold the only copy of the cluster."
        )
    else:
        loses = (
            "every write to the cluster since the latest snapshot, and the root disks of "
            f"{', '.join(each.node.name for each in control)} with any local volumes on them."
        )
        unreachable = [
            each.node
            for each in lost
            if each.seen.login != "works" and each.seen.power not in ("off", "gone")
        ]
        advice.edits += [
            TrustKey(each.node, each.seen.offered_key, _loss(each)) for each in lost if _can_trust_key(each)
        ]
        advice.edits.append(
            Restore([each.node for each in control], backup.last_restored == "latest", unreachable, loses)
        )
        return
    advice.steps.append((group, step))
