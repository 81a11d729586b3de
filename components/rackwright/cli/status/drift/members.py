"""Compares the members of a cluster, of its etcd and of a Salt fleet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift import labels
from rackwright.cli.status.drift.model import Difference, Remedy, Result, Unchecked
from rackwright.state.previous import LOCAL_COMMAND
from rackwright_controller.facts import Unknown
from rackwright_controller.kubernetes.etcd import MemberList
from rackwright_controller.status.model import CONTROL, ClusterView, Node, Observation


def _etcd(cluster: str, nodes: Sequence[Node], seen: Observation) -> Iterator[Result]:
    """Yield how etcd's members differ. One counts as a node's by its name or its address."""
    live = seen.replies.read("etcd_members", lambda text: MemberList.model_validate_json(text).members)
    if isinstance(live, Unknown):
        yield Unchecked("etcd", cluster, live.reason)
        return
    control = [node for node in nodes if node.role == CONTROL]
    # A member that has been added but has never started has no name.
    for member in live:
        if not any(member.name == node.name or member.address == node.address for node in control):
            name = member.name or member.peer_urls[0]
            yield Difference("etcd", cluster, f"etcd has the member {name}, which the stack does not declare")
    for node in control:
        if not any(member.name == node.name or member.address == node.address for member in live):
            yield Difference("etcd", node.name, "it is not a member of etcd")


def strangers(cluster: str, live: Iterable[str], nodes: Sequence[Node]) -> Iterator[Result]:
    """Yield a difference for each name in `live` that is no declared node's."""
    for name in sorted(set(live) - {node.name for node in nodes}):
        yield Difference("member", cluster, f"it has the node {name}, which the stack does not declare")


def compare_cluster(stack: Declared, cluster: str, seen: Mapping[Node, Observation]) -> Iterator[Result]:
    """Yield how a cluster's members differ, as the first control node that serves its API sees them."""
    nodes = [node for node in seen if node.cluster == cluster]
    for witness in nodes:
        if isinstance(view := seen[witness].view, ClusterView):
            yield from strangers(cluster, view.states, nodes)
            if witness.probe in ("kubeadm", "kubespray"):
                yield from _etcd(cluster, nodes, seen[witness])
            if witness.probe in ("kubeadm", "kubespray", "swarm"):
                yield from labels.compare(stack, nodes, witness, seen[witness])
            return
    yield Unchecked("member", cluster, "its API does not answer")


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
