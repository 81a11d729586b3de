"""The step that keeps a group's labels and taints on its nodes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pulumi import Resource, ResourceOptions

from rackwright.distributions import meanings
from rackwright.model.outputs import derive
from rackwright.nodes.group import Group
from rackwright.nodes.membership import Taint
from rackwright.remote import Host
from rackwright.remote.controller_step import ControllerStep, Request
from rackwright.state.history import digest
from rackwright_controller.kubernetes.names import POOL_LABEL


def labels_and_taints(group: Group, taints: Sequence[Taint]) -> dict[str, Any]:
    """Return the labels and taints of a group's nodes, as the `wanted` argument of a controller request."""
    return {"labels": {**group.settings.labels, POOL_LABEL: group.name}, "taints": sorted(map(str, taints))}


def _trigger(wanted: dict[str, Any]) -> dict[str, str]:
    """Return the labels and taints in the form whose digest triggers the step.

    Keep this form. Running clusters have stored its digest, so any other would run their step again.
    """
    labels = " ".join(map("=".join, sorted(wanted["labels"].items())))
    return {"LABELS": labels, "TAINTS": " ".join(wanted["taints"])}


def keep_labels(
    cluster: str,
    group: Group,
    taints: Sequence[Taint],
    hosts: Sequence[Host],
    request: Request,
    after: Sequence[Resource],
) -> Resource:
    """Declare the step that applies a group's labels and taints, and runs again when they change.

    Call it after the group's join steps are declared. It adds the argument `wanted` to `request`.
    """
    wanted = labels_and_taints(group, taints)
    return ControllerStep(
        f"{cluster}:{group.name}:labels",
        group.name,
        hosts,
        replace(request, arguments={**request.arguments, "wanted": wanted}),
        triggers=[digest(derive(wanted, _trigger))],
        meaning=meanings.LABELS.about(group.name),
        opts=ResourceOptions(parent=group.component, depends_on=[*after, *group.joined.values()]),
    )
