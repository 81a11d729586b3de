"""Sets the labels and taints of a node.

Annotations record which of them Rackwright has set, so that those set by others are left alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry
from rackwright_controller.kubernetes.kubectl import Kubectl
from rackwright_controller.kubernetes.objects import Node, Taint

_LABELS_ANNOTATION, _TAINTS_ANNOTATION = "rackwright/labels", "rackwright/taints"


def _taint(text: str) -> Taint:
    pair, _, effect = text.rpartition(":")
    key, _, value = pair.partition("=")
    return Taint(key=key, value=value, effect=effect)


def _without_time(taint: Taint) -> Taint:
    return Taint(key=taint.key, value=taint.value, effect=taint.effect)


@dataclass(frozen=True, kw_only=True)
class LabelsAndTaints:
    """The labels and taints that the config declares for a node."""

    labels: dict[str, str]
    taints: list[str]
    """The taints, each written as `key=value:Effect`."""

    @property
    def _annotations(self) -> dict[str, str]:
        labels = " ".join(f"{key}={value}" for key, value in sorted(self.labels.items()))
        return {_LABELS_ANNOTATION: labels, _TAINTS_ANNOTATION: " ".join(sorted(self.taints))}

    def lacking_on(self, node: Node) -> list[str]:
        """Return the labels and taints that a node does not have, each in a few words."""
        labels = sorted(self.labels.items() - node.metadata.labels.items())
        taints = [text for text in self.taints if _taint(text) not in map(_without_time, node.spec.taints)]
        return [
            *(f"the label {key}={value}" for key, value in labels),
            *(f"the taint {each}" for each in taints),
        ]

    def are_on(self, node: Node) -> bool:
        """Whether the node has these labels and taints, and its annotations record no others."""
        return self._annotations.items() <= node.metadata.annotations.items() and not self.lacking_on(node)

    def patch(self, node: Node, lasting: Mapping[str, str]) -> dict[str, Any]:
        """Return the merge patch that applies these to a node, and removes those that left the config.

        It also sets the `lasting` labels, which no later patch removes.
        """
        annotations = node.metadata.annotations
        stale = {pair.partition("=")[0]: None for pair in annotations.get(_LABELS_ANNOTATION, "").split()}
        wanted = list(map(_taint, self.taints))
        previous = list(map(_taint, annotations.get(_TAINTS_ANNOTATION, "").split()))
        managed = {(each.key, each.effect) for each in wanted + previous}
        set_by_others = [each for each in node.spec.taints if (each.key, each.effect) not in managed]
        taints = set_by_others + wanted
        return {
            "metadata": {
                # The list of taints is replaced whole, so it must not have changed since it was read.
                "resourceVersion": node.metadata.resource_version,
                "labels": {**stale, **self.labels, **lasting},
                "annotations": self._annotations,
            },
            "spec": {"taints": [each.model_dump(by_alias=True, exclude_defaults=True) for each in taints]},
        }

    def apply(self, kubectl: Kubectl, name: str, lasting: Mapping[str, str] | None = None) -> None:
        """Patch the node, retrying while it has not registered or another write comes between."""

        def attempt() -> None:
            node = kubectl.find(Node, "nodes", name)
            if node is None:
                raise Failure(
                    f"{name} has not registered with the cluster", "See journalctl -u kubelet there"
                )
            kubectl.patch("node", name, self.patch(node, lasting or {}))

        retry(attempt, 60)
