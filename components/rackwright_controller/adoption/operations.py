"""The operations that take a running kubeadm cluster over, and later replace its CNI."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from rackwright_controller.adoption import obstacles
from rackwright_controller.adoption.inspection import SCRIPTS, Inspection, cni_daemon_sets
from rackwright_controller.adoption.settings import differences, kubeadm_settings
from rackwright_controller.cluster import Machine
from rackwright_controller.errors import Failure
from rackwright_controller.kubeadm import adopted
from rackwright_controller.kubeadm.cluster import KubeadmCluster, OnCluster
from rackwright_controller.kubeadm.membership import is_joined
from rackwright_controller.library import kubeadm_scripts
from rackwright_controller.step import Operation, Step

_AS_PRINTED = "Use the config that rackwright adopt prints, and make your changes once the cluster is adopted"


@dataclass(frozen=True, kw_only=True)
class Adopt(OnCluster):
    """Checks that the config describes the running cluster, and then marks its control nodes as joined."""

    machines: list[Machine]
    endpoint: str
    settings: dict[str, Any]
    """The declared settings, in the form that `kubeadm_settings` gives to the live ones."""
    documents: str
    """The kubeadm configuration for those settings."""
    applied: str

    def run(self, step: Step) -> None:
        cluster = self.cluster(step)
        waiting = [each for each in self.machines if not is_joined(step, each.name)]
        for machine in waiting:
            if not adopted.awaits_adoption(step, machine.name):
                raise Failure(
                    f"{machine.name} is not a node of any cluster",
                    "List the control nodes that the cluster has now. For a new cluster, take adopt out",
                )
        cluster.connect(60)
        for machine in waiting:
            adopted.check_is_member(cluster, machine)
            self._check_settings(step, machine.name)
        self._check_control_nodes(cluster)
        first, library = cluster.kubectl.api_node, kubeadm_scripts("api", "member", "applied")
        step.hosts.call(first, library, "check_config", first, self.documents)
        for machine in waiting:
            adopted.note_adopted(step, machine.name, self.applied)
        # New nodes and upgrades take their settings from the cluster, which may not know all of them yet.
        step.hosts.call(first, library, "phase", "upload-config", "all")

    def _check_control_nodes(self, cluster: KubeadmCluster) -> None:
        control = [each for each in cluster.nodes() if each.is_control]
        live = {*(each.name for each in control), *cluster.voter_addresses(control)}
        if others := live - set(self.control_nodes):
            raise Failure(f"the config lacks the control nodes {', '.join(sorted(others))}", _AS_PRINTED)

    def _check_settings(self, step: Step, node: str) -> None:
        seen = Inspection(partial(step.hosts.call, node, SCRIPTS))
        if reasons := list(obstacles.of_cluster(seen)):
            raise Failure(f"the cluster cannot be adopted: {'; '.join(reasons)}", "See rackwright adopt")
        if (endpoint := "{}:{}".format(*seen.endpoint)) != self.endpoint:
            raise Failure(f"the cluster's endpoint is {endpoint}, and not {self.endpoint}", _AS_PRINTED)
        if differing := differences(kubeadm_settings(seen), self.settings):
            raise Failure(
                f"the config differs from what {node} runs in {', '.join(differing)}",
                f"{_AS_PRINTED}. If the control nodes differ from each other, make them alike first",
            )


@dataclass(frozen=True, kw_only=True)
class RetireCni(OnCluster):
    """Takes the CNI that a cluster came with off its nodes, once its owner has deleted its DaemonSets."""

    nodes: list[str]

    def run(self, step: Step) -> None:
        cluster = self.cluster(step)
        cluster.connect(60)
        listing = cluster.kubectl.run("get", "daemonsets", "--all-namespaces", "-o", "json")
        if running := cni_daemon_sets(listing):
            raise Failure(
                f"the cluster still runs a CNI of its own: {', '.join(running)}",
                "Uninstall it, or set cni back to existing",
            )
        for node in cluster.nodes():
            if node.name not in self.nodes or not node.spec.pod_cidr:
                raise Failure(
                    f"{node.name} is not in the stack, or has no podCIDR",
                    "Each node needs both. Set cni back to existing until it has them",
                )
        for name in self.nodes:
            step.hosts.call(name, adopted.LIBRARY, "set_other_cni_aside")


OPERATIONS: dict[str, type[Operation]] = {"adopt": Adopt, "retire-cni": RetireCni}
