"""Compares the labels and taints of a cluster's nodes with those in the request of each group's step."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift.model import Difference, Remedy, Result, Unchecked
from rackwright.state.previous import LOCAL_COMMAND
from rackwright_controller.facts import Unknown
from rackwright_controller.kubernetes import objects
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.ssh import Hosts
from rackwright_controller.status.model import Node, Observation
from rackwright_controller.swarm.views import NODE_LABEL

_STEPS = {"swarm": "nodes", "kubespray": "run"}
"""The last part of the name of the step that labels a group, where it is not `labels`."""
_EARLIER = "an earlier release has set them. They count after their next edit"


def stored_request(stack: Declared, node: Node) -> tuple[str, dict[str, Any]] | None:
    """Return the URN and the request of the step that labels a node's group, unless it stores a program."""
    name = f"{node.cluster}:{node.group}:{_STEPS.get(node.probe, 'labels')}"
    for step in stack.of_type(LOCAL_COMMAND):
        if step.name == name and step.inputs["stdin"].startswith('{"'):
            return step.urn, json.loads(step.inputs["stdin"])
    return None


def _running_again(urn: str, node: Node) -> Remedy:
    return Remedy(f"set the labels and taints of {node.group} again", rerun=[urn])


def _set_with_kubectl(control_node: str, name: str, wanted: LabelsAndTaints, hosts: Hosts) -> None:
    kubectl = "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"
    for verb, items in ("label", list(map("=".join, wanted.labels.items()))), ("taint", wanted.taints):
        if items:
            hosts.run(control_node, *kubectl, verb, "--overwrite", "nodes", name, *items)


def of_kubernetes(
    stack: Declared, node: Node, live: objects.Node, control_node: str = ""
) -> Iterator[Result]:
    """Yield what a Kubernetes node lacks. For Kubespray, `control_node` is one that serves the API."""
    if not (stored := stored_request(stack, node)):
        yield Unchecked("labels", node.name, _EARLIER)
        return
    urn, arguments = stored[0], stored[1]["arguments"]
    if node.probe == "kubespray":
        variables = arguments["labels"]
        wanted = LabelsAndTaints(labels=variables["node_labels"], taints=variables["node_taints"])
        # Its step runs a playbook only after an edit.
        act = partial(_set_with_kubectl, control_node, live.name, wanted)
        remedy = Remedy(f"set the labels and taints of {node.name} again", act)
    else:
        wanted, remedy = LabelsAndTaints(**arguments["wanted"]), _running_again(urn, node)
    for lacking in wanted.lacking_on(live):
        yield Difference("labels", node.name, f"it lacks {lacking}", remedy)


def _of_swarm(stack: Declared, node: Node, live: Mapping[str, str]) -> Iterator[Result]:
    if not (stored := stored_request(stack, node)):
        yield Unchecked("labels", node.name, _EARLIER)
        return
    urn, request = stored
    for key, value in sorted(request["arguments"]["labels"].items() - live.items()):
        yield Difference("labels", node.name, f"it lacks the label {key}={value}", _running_again(urn, node))


def _swarm_labels(text: str) -> dict[str, Mapping[str, str]]:
    """Return the labels of each ready node. One that has joined again also has an entry that is down."""
    ready = [
        each["Spec"].get("Labels") or {} for each in json.loads(text) if each["Status"]["State"] == "ready"
    ]
    return {labels[NODE_LABEL]: labels for labels in ready if NODE_LABEL in labels}


def _kubernetes_nodes(text: str) -> dict[str, objects.Node]:
    return {each.name: each for each in map(objects.Node.model_validate, json.loads(text)["items"])}


def compare(stack: Declared, nodes: list[Node], witness: Node, seen: Observation) -> Iterator[Result]:
    """Yield what the nodes of a cluster lack, as the control node `witness` has `seen` them."""
    is_swarm = witness.probe == "swarm"
    live: Mapping[str, Any] | Unknown = (
        seen.replies.read("nodes", _swarm_labels)
        if is_swarm
        else seen.replies.read("nodes", _kubernetes_nodes)
    )
    if isinstance(live, Unknown):
        yield Unchecked("labels", witness.cluster, live.reason)
        return
    for node in nodes:
        name = f"{node.cloud}-{node.name}" if node.probe == "kubespray" else node.name
        if name in live and is_swarm:
            yield from _of_swarm(stack, node, live[name])
        elif name in live:
            yield from of_kubernetes(stack, node, live[name], witness.name)
