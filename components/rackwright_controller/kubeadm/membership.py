"""Bootstrapping a kubeadm cluster, and joining nodes to it."""

from dataclasses import dataclass, field

from rackwright_controller.cluster import Machine
from rackwright_controller.errors import CommandFailed, Failure
from rackwright_controller.facts import look, retry, wait_until
from rackwright_controller.guards import departing_silent
from rackwright_controller.kubeadm import adopted, key_file
from rackwright_controller.kubeadm.cluster import KubeadmCluster, OnCluster
from rackwright_controller.kubeadm.encryption import read_keys, write_keys
from rackwright_controller.kubeadm.security import Security, put_files
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.kubernetes.names import MACHINE_LABEL, label_of_machine
from rackwright_controller.library import HOST_LIBRARY, kubeadm_scripts
from rackwright_controller.parsing import parse_json
from rackwright_controller.step import Step

_JOIN_FAILED = "kubeadm join failed"
_UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"


def is_joined(step: Step, node: str) -> bool:
    """Whether a host has joined the cluster.

    It first waits for any earlier attempt to end, since one may outlive an interrupted `pulumi up`.
    """
    answer = step.hosts.call(node, kubeadm_scripts("member"), "final_membership").strip()
    if answer not in ("none", "joining", "joined"):
        raise Failure(
            f"{node} does not say whether it is a member", "Check /var/lib/rackwright/kubeadm there"
        )
    return answer == "joined"


@dataclass(frozen=True, kw_only=True)
class Found(OnCluster):
    """Bootstraps the cluster on the first control node, unless a control node is a member already.

    With `snapshot`, it restores the cluster from that snapshot instead.
    """

    config: str
    applied: str
    """The `PART=HASH` pairs that the node records as reached; see applied.sh."""
    address: str
    etcd_folder: str
    version: str
    snapshot: str = ""
    backup_program: str = ""
    security: Security = field(default_factory=Security)
    files: dict[str, str] = field(default_factory=dict)
    """The files that the programs of a control node read."""

    def run(self, step: Step) -> None:
        first, library = self.control_nodes[0], kubeadm_scripts("api", "member", "restore")
        members = [node for node in self.control_nodes if is_joined(step, node)]
        if not members:
            self._prepare(step, first)
        if not self.snapshot:
            if not members:
                step.say(f"running kubeadm init on {first}")
                step.hosts.call(first, library, "found", self.config, self.applied)
            return
        for node in members:
            if not step.hosts.succeeds(node, library, "is_restoring"):
                raise Failure(
                    f"{node} is still a member of the cluster that restore would overwrite",
                    "Raise the generation of the control plane too, which replaces all of its nodes. "
                    "Or take restore out",
                )
        step.say(f"restoring the snapshot {self.snapshot[:8]} on {first}")
        source, place = (self.backup_program, self.snapshot), (first, self.address, self.etcd_folder)
        step.hosts.call(first, library, "restore", self.config, self.applied, *source, *place, self.version)
        step.hosts.call(first, library, "end_restore")

    def _prepare(self, step: Step, node: str) -> None:
        """Write the first node's files. A snapshot brings its own keys, unless its Secrets are plain text."""
        put_files(step, node, self.files)
        if self.security.is_hardened:
            self.security.restrict_files(step, node)
        if self.security.has_key_file:
            starts_encrypted = self.security.encrypts and not self.snapshot
            write_keys(step, node, [key_file.new_key() if starts_encrypted else key_file.NO_KEY])


@dataclass(frozen=True)
class _JoinCredentials:
    """The credentials with which a node joins, as the shell function `invite` prints them."""

    token: str
    certificate: str
    shared_keys: str
    """The keys that all control nodes share, as a packed archive. Only a control node gets them."""
    shared_files: str = ""
    """The same for the files that `shared_files` names."""


@dataclass(frozen=True, kw_only=True)
class Join(OnCluster):
    """Joins a node, with a token that is made for it and revoked afterwards, and waits until it is ready."""

    machine: Machine
    staying: list[str]
    """The control nodes that are not about to be replaced."""
    endpoint: str
    config: str
    applied: str
    """The `PART=HASH` pairs that the node records as reached; see applied.sh."""
    wanted: LabelsAndTaints
    await_ready: bool
    timeout_seconds: int
    security: Security = field(default_factory=Security)
    files: dict[str, str] = field(default_factory=dict)
    """The files that the programs of a control node read."""
    is_adopted: bool = False
    """Whether the cluster is an adopted one, so that the host may be its node already."""

    def run(self, step: Step) -> None:
        node, cluster = self.machine.name, self.cluster(step)
        is_member = is_joined(step, node)
        cluster.connect(60, last=node)
        if not is_member and self.is_adopted and adopted.awaits_adoption(step, node):
            adopted.check_is_member(cluster, self.machine)
            adopted.note_adopted(step, node, self.applied)
        elif not is_member:
            step.say(f"joining {node}")
            self._prepare(step, cluster)
            self._join(step, cluster)
        step.hosts.call(
            node, [*HOST_LIBRARY, *kubeadm_scripts("applied")], "note_files", "cluster", "kubelet"
        )
        identity = {MACHINE_LABEL: label_of_machine(self.machine.id)} if self.is_adopted else {}
        self.wanted.apply(cluster.kubectl, node, identity)
        if self.await_ready:
            self._await_pods(step, cluster)
        if self.machine.is_control and not wait_until(
            lambda: cluster.serves(node), self.timeout_seconds, f"{node} to serve the API"
        ):
            raise Failure(
                "it has joined, but does not serve the API",
                "See the logs of its etcd and its API server in /var/log/containers",
            )
        if self.machine.is_control and self.security.has_serving_certificates:
            self.security.keep_approving(step, node)
        self.security.certify(cluster, node, self.timeout_seconds)

    def _prepare(self, step: Step, cluster: KubeadmCluster) -> None:
        """Write the node's files. A control node gets the encryption keys of the one that invites it."""
        node = self.machine.name
        put_files(step, node, self.files)
        if self.security.is_hardened:
            self.security.restrict_files(step, node)
        if self.machine.is_control and self.security.has_key_file:
            write_keys(step, node, read_keys(step, cluster.kubectl.api_node))

    def _join(self, step: Step, cluster: KubeadmCluster) -> None:
        """Join the node, and try once more if kubeadm fails. It gives the API and etcd little time."""
        self._clear_predecessor(cluster)
        try:
            self._join_with_token(step, cluster)
        except CommandFailed as failed:
            if failed.cause != _JOIN_FAILED or "[ERROR " in failed.stderr:  # A preflight error would recur.
                raise
            step.say(f"kubeadm join has failed, so trying {self.machine.name} once more")
            self._clear_predecessor(cluster)
            self._join_with_token(step, cluster)

    def _clear_predecessor(self, cluster: KubeadmCluster) -> None:
        """Remove the Node object and the etcd member that an earlier machine of this name has left.

        Refuse if Rackwright did not join that node, or if it still works at another address.
        """
        machine = self.machine
        earlier = cluster.find_node(machine.name)
        if earlier and MACHINE_LABEL not in earlier.metadata.labels:
            raise Failure(
                f"the cluster has a node named {machine.name} that Rackwright did not join",
                "Rename one of them",
            )
        if earlier and earlier.address != machine.address and not cluster.is_down(machine.name):
            raise Failure(
                f"the cluster has a working node named {machine.name} at {earlier.address}",
                "Give the new machine a name of its own",
            )
        if machine.is_control:
            cluster.drop_member(machine.name, machine.address)
            # etcd accepts no new member while an existing one is down.
            for name in departing_silent(retry(cluster.voters, 60), self.staying):
                cluster.drop_member(name, "")
        if earlier:
            cluster.delete_node(machine.name)

    def _join_with_token(self, step: Step, cluster: KubeadmCluster) -> None:
        """Create a bootstrap token, join the node with it, and delete the token."""
        node, kubectl = self.machine.name, cluster.kubectl
        answer = kubectl.call(kubeadm_scripts("join"), "invite", node, str(self.machine.is_control).lower())
        credentials = parse_json(_JoinCredentials, answer, kubectl.api_node)
        shared = credentials.shared_keys, credentials.shared_files
        step.log.hide(credentials.token, *shared)
        secrets = credentials.token, credentials.certificate, *shared
        step.hosts.call(
            node,
            kubeadm_scripts("member", "join"),
            "enrol",
            self.config,
            self.endpoint,
            *secrets,
            self.applied,
        )
        name = f"bootstrap-token-{credentials.token.partition('.')[0]}"
        retry(lambda: kubectl.run("delete", "secret", "-n", "kube-system", "--ignore-not-found", name), 60)

    def _await_pods(self, step: Step, cluster: KubeadmCluster) -> None:
        """Wait until the node is Ready and has lost the cloud provider's `uninitialized` taint."""
        node, kubectl = self.machine.name, cluster.kubectl

        def takes_pods() -> bool:
            try:  # A watch is cheaper than polling.
                kubectl.run("wait", "--for=condition=Ready", "--timeout=10s", f"node/{node}")
            except CommandFailed:
                return False
            return all(taint.key != _UNINITIALIZED for taint in cluster.get_node(node).spec.taints)

        def describe() -> None:
            readiness = cluster.get_node(node).readiness
            step.log.keep(readiness.message if readiness else "")
            step.log.keep(
                kubectl.run("get", "pods", "--all-namespaces", "--field-selector", f"spec.nodeName={node}")
            )

        if not wait_until(takes_pods, self.timeout_seconds, f"{node} to be ready for pods"):
            look(describe)
            raise Failure(
                f"it is not ready for pods after {self.timeout_seconds} seconds",
                "Check the CNI and the cloud controller among the pods below",
            )
