"""The rolling update that brings a group's running nodes to the configured version and settings."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, retry, wait_until
from rackwright_controller.guards import Guard, guard_unmanaged, refuse_on, unforced
from rackwright_controller.kubeadm.cluster import KubeadmCluster, OnCluster
from rackwright_controller.kubeadm.security import Security, put_files, remove_other_files
from rackwright_controller.library import HOST_LIBRARY, kubeadm_scripts
from rackwright_controller.maintenance import update_and_reboot
from rackwright_controller.removal import Downtime, back_in_service_on_failure, drain, take_down
from rackwright_controller.step import Step, in_parallel

_LIBRARY = [
    *HOST_LIBRARY,
    *kubeadm_scripts("api", "member", "etcd", "backup", "packages", "applied", "adopted"),
]
_CHANGES_NEEDING_DRAIN = {"version", "updates", "kubelet"}
"""The kinds of change for which a node is drained, and its kubelet restarted or the node rebooted."""
_CHANGES_OF_CONFIG = {"cluster", "proxy", "kubelet"}
"""The kinds of change that kubeadm applies from its configuration."""
_ROLLBACK_SECONDS = 180
"""How long a control plane may stay down with new settings, before the earlier ones are put back."""


def check_upgrade(live: str, wanted: str) -> None:
    """Refuse `wanted` unless it is the live version, a later patch of it, or in the next minor release.

    A preview cannot settle this: it knows which versions earlier runs asked for, but not always which they
    reached.
    """
    if not re.fullmatch(r"\d+\.\d+\.\d+", live):
        raise Failure("the cluster does not say which version it runs", "Check the ConfigMap kubeadm-config")
    _, minor, patch = map(int, live.split("."))
    _, to_minor, to_patch = map(int, wanted.split("."))
    is_next_minor = to_minor == minor + 1
    is_same_or_later_patch = to_minor == minor and to_patch >= patch
    if not (is_next_minor or is_same_or_later_patch):
        raise Failure(
            f"the cluster runs {live}, and cannot go to {wanted}",
            f"Set version to {live}, or to one of the next minor release",
        )


@dataclass(frozen=True, kw_only=True)
class Converge(OnCluster):
    """Updates the nodes of a group, `max_unavailable` at a time.

    After a node fails, no further one is begun.
    """

    group: str
    nodes: list[str]
    is_control: bool
    is_unchanged: bool
    """Whether the nodes are known to have the wanted settings already, so that none need be asked."""
    max_unavailable: int
    wanted: str
    """The state to reach, as space-separated `PART=HASH` pairs, one for each part of the settings.

    Each node records the pairs that it has reached; see distributions/kubeadm/scripts/applied.sh.
    """
    baseline: str
    """The pairs to assume for a node that an earlier release joined, and that has no such record."""
    version: str
    repository: str
    ignored_errors: list[str]
    documents: str
    """The kubeadm configuration to write on a control node."""
    component_flags: dict[str, list[str]] = field(default_factory=dict)
    """The user's flags for each program of the control plane."""
    kubelet_flags: str
    backup_program: str
    await_ready: bool
    ready_seconds: int
    drain_seconds: int
    security: Security = field(default_factory=Security)
    files: dict[str, str] = field(default_factory=dict)
    """The files that the programs of a control node read."""
    adopted_addresses: dict[str, str] = field(default_factory=dict)
    """The address of each node, if the cluster is an adopted one."""

    def run(self, step: Step) -> None:
        if not self.nodes or self.is_unchanged:
            return
        if self.is_control:
            self._prepare_control_plane(step)
        in_parallel(self.max_unavailable, lambda node: _Update(self, step, node).run(), self.nodes)

    def _prepare_control_plane(self, step: Step) -> None:
        """Check that the version and the hardening are safe, and take a snapshot before an upgrade begins."""
        cluster = self.cluster(step)
        has_begun = any(step.hosts.succeeds(node, _LIBRARY, "has_begun") for node in self.nodes)
        try:
            cluster.connect(0 if has_begun else 60)
        except Failure:
            # An unfinished update may have broken the only control node, which must then be repaired without
            # the API.
            if has_begun:
                return
            raise
        live = cluster.kubectl.call(kubeadm_scripts("applied"), "cluster_version").strip()
        check_upgrade(live, self.version)
        if self.security.is_hardened:
            self.security.check_pods(cluster)
        if live != self.version and not has_begun:
            step.say(f"taking a snapshot before the upgrade from {live}")
            step.hosts.call(cluster.kubectl.api_node, _LIBRARY, "save_before_upgrade", self.backup_program)


class _Update:
    """The update of one node."""

    def __init__(self, operation: Converge, step: Step, node: str) -> None:
        self._operation, self._step, self._node = operation, step, node
        self._cluster: KubeadmCluster = operation.cluster(step)
        self._timeout = str(operation.ready_seconds)

    def _call(self, function: str, *arguments: str) -> str:
        return self._step.hosts.call(self._node, _LIBRARY, function, *arguments)

    def run(self) -> None:
        """Apply the changes that the node lacks, if any.

        The node records them as begun first, so that a later run can tell that an update was left unfinished.
        """
        operation = self._operation
        pending = self._call("behind", operation.wanted, operation.baseline).split()
        if not pending:
            return
        self._step.say(f"updating {self._node}: {' '.join(pending)}")
        if "version" not in pending:
            self._check_settings(pending)
        self._take_out_of_service(drains=bool(_CHANGES_NEEDING_DRAIN & set(pending)))
        self._call("note_applied", " ".join(f"{aspect}=begun" for aspect in pending))
        self._change(pending)
        self._put_in_service()
        if "kubelet" in pending:
            operation.security.certify(self._cluster, self._node, operation.ready_seconds)
        self._call("note_files", *pending)
        self._call("note_applied", operation.wanted)

    def _check_settings(self, pending: Collection[str]) -> None:
        """Have kubeadm validate the new settings, and each program parse its flags, before any restarts."""
        if self._operation.is_control and _CHANGES_OF_CONFIG & set(pending):
            self._call("check_config", self._node, self._operation.documents)
        if "cluster" in pending:
            for program, flags in self._operation.component_flags.items():
                self._call("check_flags", program, *flags)

    def _take_out_of_service(self, *, drains: bool) -> None:
        """Cordon the node once `max_unavailable` allows it, and drain it if `drains`.

        This is skipped for a node that is down. It is also skipped if the API does not answer, provided that
        an earlier update of the node is unfinished or the guard `unreachable` is forced.
        """
        operation, cluster, node = self._operation, self._cluster, self._node
        forced = self._step.forced(node)
        may_skip_api = Guard.UNREACHABLE in forced or self._step.hosts.succeeds(node, _LIBRARY, "has_begun")
        try:
            cluster.connect(0 if may_skip_api else 60, last=node)
        except Failure:
            if may_skip_api:
                return
            raise
        if cluster.is_down(node):
            return
        drains &= Guard.DRAIN not in forced
        if drains:
            refuse_on(
                unforced(guard_unmanaged(node, look(lambda: cluster.unmanaged_workloads(node))), forced)
            )
        terms = Downtime(
            node=node,
            group=operation.group,
            needed=operation.nodes,
            max_unavailable=operation.max_unavailable,
            patience_seconds=operation.drain_seconds,
            forced=forced,
        )
        with back_in_service_on_failure(cluster, node):
            take_down(self._step, cluster, terms)
            if drains:
                drain(cluster, node, operation.drain_seconds)

    def _change(self, pending: Collection[str]) -> None:
        operation = self._operation
        if _CHANGES_NEEDING_DRAIN & set(pending):
            self._move_to_packages()
        if "cluster" in pending:
            # An upgrade takes its flags from the cluster, which has the new ones once the first node is done.
            operation.security.put_missing_files(self._step, self._node, operation.files)
        if "version" in pending:
            role, ignored = str(operation.is_control).lower(), ",".join(operation.ignored_errors)
            self._call("upgrade_kubeadm", operation.repository, operation.version, role, ignored)
            self._check_settings(pending)
        if operation.is_control:
            self._change_control_plane(pending)
        if "kubelet" in pending:
            self._call("apply_kubelet", operation.kubelet_flags)
            operation.security.restrict_files(self._step, self._node)
        if "version" in pending:
            self._call("install_kubernetes", operation.repository, operation.version, "kubelet", "kubectl")
        if "updates" in pending:
            update_and_reboot(self._step, self._node, operation.ready_seconds)
        elif _CHANGES_NEEDING_DRAIN & set(pending):
            self._call("restart_kubelet")
        self._call("await_kubelet", self._timeout)
        if operation.is_control:
            self._call("await_control_plane", self._timeout)

    def _move_to_packages(self) -> None:
        """Give an adopted node Kubernetes' packages if it has plain programs, as one of Kubespray does."""
        operation, node = self._operation, self._node
        address = operation.adopted_addresses.get(node)
        if address and self._step.hosts.succeeds(node, _LIBRARY, "needs_packages"):
            self._call("use_packages", operation.repository, node, address, operation.kubelet_flags)
            self._call("await_kubelet", self._timeout)
            self._await_node()

    def _change_control_plane(self, pending: Collection[str]) -> None:
        if _CHANGES_OF_CONFIG & set(pending):
            self._call("write_config", self._node, self._operation.documents)
        if "cluster" in pending:
            self._apply_cluster()
            self._operation.security.keep_approving(self._step, self._node)
        if "kubelet" in pending:
            self._call("phase", "upload-config", "kubelet")
        if "proxy" in pending:
            self._call("apply_proxy", self._timeout)
        if "certificates" in pending:
            self._call("renew_certificates", self._timeout)

    def _apply_cluster(self) -> None:
        """Restart the control plane with the new settings, and roll them back if it stays down."""
        self._call("keep_manifests")
        put_files(self._step, self._node, self._operation.files)
        try:
            self._call("apply_cluster", str(min(self._operation.ready_seconds, _ROLLBACK_SECONDS)))
        except Failure as failure:
            if isinstance(look(lambda: self._call("roll_back_manifests", self._timeout)), Unknown):
                raise
            look(self._put_in_service)
            raise Failure(
                f"{failure.cause}. It runs with its earlier settings again", failure.advice
            ) from None
        remove_other_files(self._step, self._node, self._operation.files)

    def _put_in_service(self) -> None:
        self._await_node()
        retry(lambda: self._cluster.put_back(self._node), 60)

    def _await_node(self) -> None:
        """Wait until the node is back.

        It waits for a new heartbeat, since until then the node's status may date from before the update.
        """
        cluster, node = self._cluster, self._node
        cluster.connect(60, last=node)

        def heartbeat() -> str:
            return cluster.kubectl.run(
                "get", "lease", "-n", "kube-node-lease", node, "-o=jsonpath={.spec.renewTime}"
            )

        before = retry(heartbeat, 60)

        def is_back() -> bool:
            return heartbeat() != before and (
                not self._operation.await_ready or cluster.get_node(node).is_ready
            )

        if not wait_until(is_back, self._operation.ready_seconds, f"{node} to be ready again"):
            raise Failure(f"{node} does not become ready", "See journalctl -u kubelet there")
