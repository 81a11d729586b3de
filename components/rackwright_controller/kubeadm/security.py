"""Sets a node up for the security settings, when it joins and when they change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry, wait_until
from rackwright_controller.kubeadm import key_file
from rackwright_controller.kubeadm.cluster import KubeadmCluster, OnCluster
from rackwright_controller.library import HOST_LIBRARY, kubeadm_scripts
from rackwright_controller.step import Step

_LIBRARY = [*HOST_LIBRARY, "remote/scripts/timers.sh", *kubeadm_scripts("api", "security", "approver")]
_ADDRESSES_LABEL = "node-restriction.kubernetes.io/rackwright-addresses"
"""The label in which approver.sh finds the addresses that a node's certificate may have."""


def _label(addresses: Sequence[str]) -> dict[str, str]:
    return {_ADDRESSES_LABEL: "_".join(dict.fromkeys(addresses))}


def _record_addresses(cluster: KubeadmCluster, node: str, addresses: Sequence[str]) -> None:
    retry(lambda: cluster.kubectl.patch("node", node, {"metadata": {"labels": _label(addresses)}}), 60)


@dataclass(frozen=True, kw_only=True)
class RecordAddresses(OnCluster):
    """Keeps the addresses that nodes may claim up to date, also after a restore has lost the label."""

    addresses: dict[str, list[str]]

    def run(self, step: Step) -> None:
        cluster = self.cluster(step)
        cluster.connect(60)
        for node in cluster.nodes():
            wanted = self.addresses.get(node.name)
            if wanted and not _label(wanted).items() <= node.metadata.labels.items():
                _record_addresses(cluster, node.name, wanted)


def put_files(step: Step, node: str, files: Mapping[str, str]) -> None:
    """Write the files that the programs of a control node read."""
    for path, text in files.items():
        step.hosts.call(node, _LIBRARY, "put_private", path, text)


def remove_other_files(step: Step, node: str, files: Mapping[str, str]) -> None:
    step.hosts.call(node, _LIBRARY, "remove_files_except", *files)


@dataclass(frozen=True, kw_only=True)
class Security:
    """The security settings that need work on a node, beyond kubeadm's configuration."""

    encrypts: bool = False
    has_key_file: bool = False
    has_serving_certificates: bool = False
    is_hardened: bool = False
    addresses: dict[str, list[str]] = field(default_factory=dict)
    """The addresses that each node's serving certificate may have. The first is the node's own."""

    def put_missing_files(self, step: Step, node: str, files: Mapping[str, str]) -> None:
        """Give a running control node the files without which its API server would not start again."""
        no_keys = {key_file.NAME: key_file.render([key_file.NO_KEY])} if self.has_key_file else {}
        for path, text in {**files, **no_keys}.items():
            step.hosts.call(node, _LIBRARY, "put_missing", path, text)

    def restrict_files(self, step: Step, node: str) -> None:
        """Set whether the kubelet's files are readable by root alone, from its next start on."""
        step.hosts.call(node, _LIBRARY, "restrict_kubelet_files", str(self.is_hardened).lower())

    def keep_approving(self, step: Step, node: str) -> None:
        """Start or stop the timer with which a control node approves the kubelets' renewals."""
        step.hosts.call(node, _LIBRARY, "keep_approving", str(self.has_serving_certificates).lower())

    def check_pods(self, cluster: KubeadmCluster) -> None:
        """Refuse the hardening if a running pod could not be created again under it."""
        if found := cluster.kubectl.call(kubeadm_scripts("security"), "baseline_violations").strip():
            cluster.step.log.keep(found)
            raise Failure(
                "with hardening, the pods below could not start again after a drain",
                "Label their namespaces with pod-security.kubernetes.io/enforce=privileged",
            )

    def certify(self, cluster: KubeadmCluster, node: str, seconds: int) -> None:
        """Record which addresses a node may claim, and wait until its kubelet has a certificate for them."""
        step, kubectl, addresses = cluster.step, cluster.kubectl, self.addresses.get(node)
        if not addresses:
            return
        _record_addresses(cluster, node, addresses)

        def is_certified() -> bool:
            kubectl.call(kubeadm_scripts("approver"), "approve_own_nodes")
            return step.hosts.succeeds(
                node, kubeadm_scripts("security"), "has_signed_certificate", addresses[0]
            )

        if not wait_until(is_certified, seconds, f"the kubelet on {node} to get its certificate"):
            raise Failure(
                f"the kubelet on {node} has no certificate from the cluster's CA",
                f"See kubectl describe csr. Only {node} and {' and '.join(addresses)} are approved for it",
            )
