"""The operations on a kubeadm cluster."""

import json
from dataclasses import dataclass
from typing import Any

from rackwright_controller.cluster import Machine
from rackwright_controller.kubeadm import adopted
from rackwright_controller.kubeadm.cluster import OnCluster
from rackwright_controller.kubeadm.converge import Converge
from rackwright_controller.kubeadm.encryption import Encrypt
from rackwright_controller.kubeadm.membership import Found, Join
from rackwright_controller.kubeadm.policy import Policy
from rackwright_controller.kubeadm.security import RecordAddresses
from rackwright_controller.parsing import parse_json
from rackwright_controller.preflight import Preflight
from rackwright_controller.removal import remove
from rackwright_controller.step import Operation, Step

_CINDER_KINDS = (
    "daemonsets",
    "deployments",
    "serviceaccounts",
    "clusterroles",
    "clusterrolebindings",
    "csidrivers",
    "storageclasses",
)


@dataclass(frozen=True, kw_only=True)
class Check(OnCluster):
    """Runs the guards before Pulumi deletes any resource of a node.

    For a restore, returns the snapshot's id.
    """

    preflight: Preflight
    version: str

    def run(self, step: Step) -> str | None:
        return self.preflight.check(step, self.cluster(step, self.version))


@dataclass(frozen=True, kw_only=True)
class Leave(OnCluster):
    """Drains a node, and removes it from the cluster and, if it is a control node, from etcd."""

    machine: Machine
    max_unavailable: int
    drain_seconds: int
    is_adopted: bool = False
    """Whether the cluster is an adopted one."""

    def run(self, step: Step) -> None:
        if self.is_adopted and adopted.was_never_adopted(step, self.machine.name):
            return
        cluster = self.cluster(step)
        remove(
            step,
            cluster,
            self.machine,
            max_unavailable=self.max_unavailable,
            drain_seconds=self.drain_seconds,
        )
        if self.is_adopted:
            adopted.reset_on_release(step, self.machine)


@dataclass(frozen=True, kw_only=True)
class Addons(OnCluster):
    """Applies the manifests of the CNI and the cloud controllers, and removes Cinder's if it is off."""

    manifests: list[str]
    has_cloud_controller: bool
    has_cinder: bool

    def run(self, step: Step) -> None:
        if not self.manifests:
            return
        kubectl = self.cluster(step).kubectl
        kubectl.connect(60)
        readers = "-n", "kube-system", "daemonsets,deployments", "-l", "rackwright/reads=cloud-config"
        were_running = self.has_cloud_controller and kubectl.run("get", *readers, "-o", "name").strip()
        for manifest in self.manifests:
            kubectl.apply(manifest)
        if self.has_cloud_controller and not self.has_cinder:
            kinds = ",".join(_CINDER_KINDS)
            kubectl.run("delete", "-n", "kube-system", "-l", "rackwright/part=cinder", kinds)
        # The cloud controllers read cloud.conf only when they start.
        if were_running:
            kubectl.run("rollout", "restart", *readers)


@dataclass(frozen=True, kw_only=True)
class Kubeconfig(OnCluster):
    """Returns the administrator's kubeconfig."""

    def run(self, step: Step) -> str:
        kubectl = self.cluster(step).kubectl
        kubectl.connect(60)
        config = parse_json(dict[str, Any], kubectl.run("config", "view", "--raw", "-o", "json"), "kubectl")
        return json.dumps(config, separators=(",", ":"))


OPERATIONS: dict[str, type[Operation]] = {
    "addons": Addons,
    "addresses": RecordAddresses,
    "converge": Converge,
    "encrypt": Encrypt,
    "found": Found,
    "join": Join,
    "kubeconfig": Kubeconfig,
    "leave": Leave,
    "policy": Policy,
    "preflight": Check,
}
