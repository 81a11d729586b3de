"""Sorts a running cluster's nodes into groups by their labels and taints."""

import re
from collections.abc import Sequence
from typing import Any

from rackwright_controller.kubernetes.names import CONTROL_LABEL, POOL_LABEL
from rackwright_controller.kubernetes.objects import Node

_SET_BY_PROGRAMS = re.compile(
    r"(rackwright|(beta\.|node\.|[\w-]+\.node\.|node\.cloudprovider\.|node-restriction\.)?kubernetes\.io)/"
)
"""Matches the keys of the labels and taints that Kubernetes or Rackwright puts on a node by itself."""
_ROLE = "node-role.kubernetes.io/"


def labels_of(node: Node) -> dict[str, str]:
    """Return the labels that a person has given a node."""
    labels = sorted(node.metadata.labels.items())
    return {key: value for key, value in labels if not _SET_BY_PROGRAMS.match(key) and key != CONTROL_LABEL}


def taints_of(node: Node) -> list[str]:
    """Return the taints that a person has given a node, each as `key=value:Effect`."""
    own = [each for each in node.spec.taints if not _SET_BY_PROGRAMS.match(each.key)]
    return sorted(f"{each.key}={each.value}:{each.effect}" for each in own if each.key != CONTROL_LABEL)


def group(nodes: Sequence[Node]) -> dict[str, Any]:
    """Return the settings of a group with these nodes, and with the labels and taints that they all have."""
    first = nodes[0]
    settings = {
        "nodes": [each.name for each in nodes],
        "labels": {k: v for k, v in labels_of(first).items() if all(labels_of(n).get(k) == v for n in nodes)},
        "taints": [taint for taint in taints_of(first) if all(taint in taints_of(each) for each in nodes)],
    }
    return {key: value for key, value in settings.items() if value}


def _name(node: Node) -> str:
    roles = [key.removeprefix(_ROLE) for key in labels_of(node) if key.startswith(_ROLE)]
    name = node.metadata.labels.get(POOL_LABEL) or next(iter(roles), "")
    return re.sub("[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "general"


def pools(workers: Sequence[Node]) -> dict[str, dict[str, Any]]:
    """Return a pool for each set of workers that have the same labels and taints. The largest come first."""
    alike: dict[str, list[Node]] = {}
    for node in workers:
        alike.setdefault(repr([_name(node), labels_of(node), taints_of(node)]), []).append(node)
    found: dict[str, dict[str, Any]] = {}
    for nodes in sorted(alike.values(), key=len, reverse=True):
        name, number = _name(nodes[0]), 1
        while name in (*found, "control", "bastion"):
            number += 1
            name = f"{_name(nodes[0])}-{number}"
        found[name] = group(nodes)
    return found
