"""Pure functions that work out where pods may run, and which node holds a volume's data."""

from collections.abc import Mapping, Sequence

from rackwright_controller.guards import LocalVolume
from rackwright_controller.kubernetes.objects import (
    Node,
    NodeSelector,
    PersistentVolume,
    Pod,
    Requirement,
    Taint,
    Toleration,
)

HOSTNAME_LABEL = "kubernetes.io/hostname"


def _holds(requirement: Requirement, labels: Mapping[str, str]) -> bool:
    value, values = labels.get(requirement.key), requirement.values
    match requirement.operator:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" if value is not None and value.isdecimal():
            return (
                int(value) > int(values[0]) if requirement.operator == "Gt" else int(value) < int(values[0])
            )
    return False


def _selects(selector: NodeSelector, name: str, labels: Mapping[str, str]) -> bool:
    return any(
        all(_holds(each, labels) for each in term.match_expressions)
        and all(_holds(each, {"metadata.name": name}) for each in term.match_fields)
        for term in selector.node_selector_terms
        if term.match_expressions or term.match_fields
    )


def _tolerates(toleration: Toleration, taint: Taint) -> bool:
    return (
        toleration.effect in ("", taint.effect)
        and toleration.key in ("", taint.key)
        and (toleration.operator == "Exists" or toleration.value == taint.value)
    )


def may_run_on(pod: Pod, node: Node) -> bool:
    """Whether the node's state, labels and taints admit the pod. Free resources are not checked."""
    required = pod.spec.affinity.node_affinity.required_during_scheduling_ignored_during_execution
    repelling = [taint for taint in node.spec.taints if taint.effect != "PreferNoSchedule"]
    return (
        node.is_ready
        and not node.spec.unschedulable
        and pod.spec.node_selector.items() <= node.metadata.labels.items()
        and (required is None or _selects(required, node.name, node.metadata.labels))
        and all(any(_tolerates(each, taint) for each in pod.spec.tolerations) for taint in repelling)
    )


def homeless(pods: Sequence[Pod], staying: Sequence[Node]) -> list[str]:
    """Return the pods that a controller would start again, and that no node in `staying` admits."""
    moving = [pod for pod in pods if pod.must_move and pod.controller and not pod.metadata.deletion_timestamp]
    return [pod.full_name for pod in moving if not any(may_run_on(pod, node) for node in staying)]


def unmanaged(pods: Sequence[Pod]) -> list[str]:
    """Return the pods that a drain would evict and nothing would start again."""
    staying = [pod for pod in pods if not pod.metadata.deletion_timestamp]
    return [pod.full_name for pod in staying if pod.must_move and pod.controller is None]


def left_mounted(node: Node, volumes: Sequence[PersistentVolume], pods: Sequence[Pod]) -> list[str]:
    """Return the CSI volumes that a node still has mounted, although none of its `pods` uses them."""
    running = [pod for pod in pods if not pod.has_ended]
    used = {claim for pod in running for claim in (*pod.claims, *pod.ephemeral_claims)}
    mounted = [volume for volume in volumes if volume.name_on_nodes in node.status.volumes_in_use]
    return [volume.claim or volume.name for volume in mounted if volume.claim not in used]


def _mentions_any(selector: NodeSelector, names: set[str]) -> bool:
    """Whether any `In` requirement of the selector lists one of these names."""
    terms = selector.node_selector_terms
    requirements = [each for term in terms for each in (*term.match_expressions, *term.match_fields)]
    return any(each.operator == "In" and names & set(each.values) for each in requirements)


def local_volumes(
    volumes: Sequence[PersistentVolume], name: str, labels: Mapping[str, str], pods: Sequence[Pod]
) -> list[LocalVolume]:
    """Return the bound volumes whose data may be on the node with this name, labels and pods."""
    labels = {HOSTNAME_LABEL: name, **labels}
    used = {claim for pod in pods for claim in pod.claims}
    found = []
    for volume in volumes:
        folder, selector = volume.spec.local or volume.spec.host_path, volume.spec.node_affinity.required
        if selector is None:
            is_here = folder is not None and volume.claim in used
        else:
            # A driver's volume is local if it is tied to the node by name, as LVM's are, and not to a zone.
            is_pinned = _mentions_any(selector, {name, labels[HOSTNAME_LABEL]})
            is_here = is_pinned or (folder is not None and _selects(selector, name, labels))
        if is_here and volume.status.phase == "Bound":
            found.append(LocalVolume(volume.claim, folder.path if folder else None))
    return found
