"""Before a cluster is destroyed, removes what it has created in the cloud and reports what stays."""

from dataclasses import dataclass
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, wait_until
from rackwright_controller.kubernetes.kubectl import Kubectl, KubectlOverSsh
from rackwright_controller.kubernetes.objects import Object, PersistentVolume, Pod
from rackwright_controller.step import FORCE_VARIABLE, Step, names_forced_by_environment


class _ObjectWithSpec(Object):
    """Any object, with its `spec` left as a dictionary."""

    spec: dict[str, Any]


def _delete(kubectl: Kubectl, resource: str, each: Object) -> None:
    kubectl.run(
        "delete", resource, "-n", each.metadata.namespace, each.name, "--wait=false", "--ignore-not-found"
    )


def _remove_load_balancers(kubectl: Kubectl) -> None:
    """Delete all Services of type LoadBalancer, and wait until they are gone.

    The ports of their load balancers would block the deletion of the network.
    """

    def load_balancers() -> list[_ObjectWithSpec]:
        services = kubectl.get_all(_ObjectWithSpec, "services", "--all-namespaces")
        return [each for each in services if each.spec.get("type") == "LoadBalancer"]

    def are_gone() -> bool:
        services = load_balancers()
        for each in services:
            _delete(kubectl, "service", each)
        return not services

    if not wait_until(are_gone, 600, "the load balancers to be deleted"):
        remaining = " ".join(each.full_name for each in load_balancers())
        raise Failure(
            f"these Services still have a load balancer: {remaining}",
            f"See the log of the cloud controller. To go on regardless, set {FORCE_VARIABLE}=balancers",
        )


def _try_deleting_volumes(kubectl: Kubectl) -> bool:
    """Delete all persistent volume claims, with the StatefulSets and pods that use them.

    Return whether the claimed volumes with the reclaim policy Delete are gone.
    """
    for each in kubectl.get_all(_ObjectWithSpec, "statefulsets", "--all-namespaces"):
        if each.spec.get("volumeClaimTemplates"):
            _delete(kubectl, "statefulset", each)
    for claim in kubectl.get_all(Object, "persistentvolumeclaims", "--all-namespaces"):
        _delete(kubectl, "persistentvolumeclaim", claim)
    for pod in kubectl.get_all(Pod, "pods", "--all-namespaces"):
        if pod.claims:
            _delete(kubectl, "pod", pod)
    volumes = kubectl.get_all(PersistentVolume, "persistentvolumes")
    return not any(each.claim and each.spec.persistent_volume_reclaim_policy == "Delete" for each in volumes)


def _data_location(volume: PersistentVolume) -> str:
    """Return where a volume's data is: a path, or the CSI volume handle."""
    spec = volume.spec
    folder = spec.nfs or spec.local or spec.host_path
    return folder.path if folder else str((spec.csi or {}).get("volumeHandle", ""))


@dataclass(frozen=True, kw_only=True)
class Teardown:
    """Deletes the cluster's load balancers and, if asked, its volumes, and reports the volumes that stay."""

    control_plane: str
    control_nodes: list[str]
    has_cloud_controller: bool
    delete_volumes: bool = False
    timeout_seconds: int = 0
    is_adopted: bool = False
    """Whether the cluster ran before the stack did. It then keeps running, with all that it has."""

    def run(self, step: Step) -> None:
        if self.is_adopted:
            step.note_remains(f"The adopted cluster of {self.control_plane} keeps running, with its data.")
            return
        kubectl = KubectlOverSsh(step, self.control_plane, self.control_nodes)
        if isinstance(look(lambda: kubectl.connect(0)), Unknown):
            step.note_remains(
                f"No control node of {self.control_plane} answers, "
                "so any load balancers and persistent volumes of the cluster stay."
            )
            return
        if self.has_cloud_controller and "balancers" not in names_forced_by_environment():
            _remove_load_balancers(kubectl)
        if self.delete_volumes:
            wait_until(
                lambda: _try_deleting_volumes(kubectl), self.timeout_seconds, "the volumes to be deleted"
            )
        volumes = look(lambda: kubectl.get_all(PersistentVolume, "persistentvolumes"))
        if isinstance(volumes, Unknown):
            step.note_remains(f"The persistent volumes of {self.control_plane} cannot be listed, and stay.")
            return
        for each in volumes:
            volume = f"{each.name} of {each.claim or 'no claim'} ({_data_location(each)})"
            step.note_remains(f"The persistent volume {volume} is not deleted.")
