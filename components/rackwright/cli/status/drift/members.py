"""Compares the members of a cluster, of its etcd and of a Salt fleet, and the nodes' labels and taints."""

import json
from collections.abc import Iterator, Mapping

from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift.model import Difference, Remedy, Result, Unchecked
from rackwright.state.previous import LOCAL_COMMAND
from rackwright_controller.facts import Unknown
from rackwright_controller.kubernetes import objects
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.status.model import CONTROL, ClusterView, Node, Observation


def _etcd(cluster: str, nodes: list[Node], seen: Observation) -> Iterator[Result]:
    def names(text: str) -> set[str]:
        # A member that has been added but has never started has no name.
        return {each.get("name") or each["peerURLs"][0] for each in json.loads(text)["members"]}

    live, control = seen.replies.read("etcd_members", names), {n.name for n in nodes if n.role == CONTROL}
    if isinstance(live, Unknown):
        yield Unchecked("etcd", cluster, live.reason)
        return
    for name in sorted(live - control):
        yield Difference("etcd", cluster, f"etcd has the member {name}, which the stack does not declare")
    for name in sorted(control - live):
        yield Difference("etcd", name, "it is not a member of etcd")


def _labels(stack: Declared, nodes: list[Node], seen: Observation) -> Iterator[Result]:
    def by_name(text: str) -> dict[str, objects.Node]:
        return {
            each["metadata"]["name"]: objects.Node.model_validate(each) for each in json.loads(text)["items"]
        }

    live, steps = (
        seen.replies.read("nodes", by_name),
        {each.name: each for each in stack.of_type(LOCAL_COMMAND)},
    )
    if isinstance(live, Unknown):
        yield Unchecked("labels", nodes[0].cluster, live.reason)
        return
    for node in nodes:
        step = steps.get(f"{node.cluster}:{node.group}:labels")
        if not step or not step.inputs["stdin"].lstrip().startswith('{"'):
            yield Unchecked(
                "labels", node.name, "an earlier release has set them. They count after their next edit"
            )
        elif node.name in live:
            wanted = LabelsAndTaints(**json.loads(step.inputs["stdin"])["arguments"]["wanted"])
            remedy = Remedy(f"set the labels and taints of {node.group} again", rerun=[step.urn])
            for lacking in wanted.lacking_on(live[node.name]):
                yield Difference("labels", node.name, f"it lacks {lacking}", remedy)


def compare_cluster(stack: Declared, cluster: str, seen: Mapping[Node, Observation]) -> Iterator[Result]:
    """Yield how a cluster's members differ, as the first control node that serves its API sees them."""
    nodes = [node for node in seen if node.cluster == cluster]
    witness = next((seen[node] for node in nodes if isinstance(seen[node].view, ClusterView)), None)
    if witness is None or not isinstance(witness.view, ClusterView):
        yield Unchecked("member", cluster, "its API does not answer")
        return
    for name in sorted(witness.view.states.keys() - {node.name for node in nodes}):
        yield Difference("member", cluster, f"it has the node {name}, which the stack does not declare")
    if nodes[0].probe == "kubeadm":
        yield from _etcd(cluster, nodes, witness)
        yield from _labels(stack, nodes, witness)


def compare_salt_keys(stack: Declared, master: Node, seen: Observation) -> Iterator[Result]:
    """Yield how the keys that a host's Salt master accepts differ from its minions, if it has a master."""
    pairs = seen.replies.read(
        "salt_keys", lambda text: [line.split(maxsplit=1) for line in text.splitlines()]
    )
    if isinstance(pairs, Unknown):
        yield Unchecked("salt", master.name, pairs.reason)
        return
    enrolled, accepted = ({name for kind, name in pairs if kind == each} for each in ("enrolled", "accepted"))
    for name in sorted(accepted - enrolled):
        yield Difference(
            "salt", master.name, f"Salt accepts the key of {name}, which the stack does not enrol"
        )
    for name in sorted(enrolled - accepted):
        joins = [each.urn for each in stack.of_type(LOCAL_COMMAND) if each.name.endswith(f":{name}:join")]
        remedy = Remedy(f"enrol {name} again", rerun=joins) if joins else None
        yield Difference("salt", master.name, f"Salt does not accept the key of {name}", remedy)
