"""What an operator should know about the parts of a cluster that its stack's config does not describe."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from rackwright.cli.adopt.pools import labels_of, taints_of
from rackwright_controller.adoption.inspection import Inspection, cni_daemon_sets
from rackwright_controller.kubernetes.objects import Node

_KUBEADMS_PODS = {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
_OF_ONE_NODE = {"address", "providerID", "registerWithTaints"}


def _kubelets(seen: Inspection, nodes: Sequence[Node]) -> Iterator[str]:
    """Yield a note on each node whose kubelet has other settings or another version than this one's."""
    own = next(each.name for each in seen.control if each.address == seen.address)
    lines = seen.ask("kubelet_settings", own, *(each.name for each in nodes)).splitlines()
    settings: list[dict[str, Any]] = [json.loads(each).get("kubeletconfig", {}) for each in lines if each]
    for node, its in zip(nodes, settings[1:], strict=True):
        keys = (its.keys() | settings[0].keys()) - _OF_ONE_NODE
        if not its or not settings[0]:
            yield f"The settings of the kubelet on {node.name} cannot be compared with this config."
        elif differing := sorted(key for key in keys if its.get(key) != settings[0].get(key)):
            yield (
                f"The kubelet on {node.name} differs from that on {own} in {', '.join(differing)}. "
                "It gets this config's settings when it is next upgraded or changed."
            )
        if (version := node.status.node_info.kubelet_version) != f"v{seen.version}":
            yield f"{node.name} runs {version}. It is upgraded with the next change to its pool's nodes."


def _control_plane(seen: Inspection) -> Iterator[str]:
    host, port = seen.endpoint
    if any(each.address == host for each in seen.control):
        yield f"The endpoint {host} is a control node's own address, so that node cannot be removed."
    else:
        yield f"The endpoint {host}:{port} stays yours. Point it at each control node that you add."
    if others := sorted(seen.static_pods.keys() - _KUBEADMS_PODS):
        yield f"A new control node would lack the static pods {', '.join(others)}. Add them with before_join."
    if len({repr([labels_of(each), taints_of(each)]) for each in seen.control}) > 1:
        yield "Labels and taints that only some control nodes have stay on them, outside this config."
    for name, section in (
        ("etcd", seen.cluster.get("etcd", {}).get("local")),
        ("CoreDNS", seen.cluster.get("dns")),
    ):
        if section and section.get("imageTag"):
            yield f"An upgrade leaves {name} at {section['imageTag']} until you take its imageTag out."


def notes(seen: Inspection, nodes: Sequence[Node]) -> Iterator[str]:
    """Yield the notes for a cluster of which these nodes are to be adopted."""
    cni = ", ".join(cni_daemon_sets(seen.texts["daemon_sets"])) or "which runs as no DaemonSet"
    yield f"The CNI ({cni}) and the hosts' firewalls stay yours, also on new nodes."
    yield "The hosts keep their containerd settings. New nodes get containerd_configuration and site instead."
    yield from _control_plane(seen)
    yield from _kubelets(seen, nodes)
