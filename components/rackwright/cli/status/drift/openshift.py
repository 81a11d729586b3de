"""Compares the members and labels of an OpenShift cluster, whose nodes are not logged in to."""

import json
from collections.abc import Iterator, Sequence

from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift import labels, members
from rackwright.cli.status.drift.model import Result, Unchecked
from rackwright.cli.status.logins import logins
from rackwright_controller.facts import Unknown, look
from rackwright_controller.handover import Handover
from rackwright_controller.log import Log
from rackwright_controller.openshift.cluster import OnCluster, OpenShiftCluster
from rackwright_controller.parsing import parse_json
from rackwright_controller.status.model import CONTROL, Node
from rackwright_controller.step import Step


def compare(stack: Declared, nodes: Sequence[Node]) -> Iterator[Result]:
    """Yield how a cluster differs, as oc shows it. Yield nothing unless its steps are OpenShift's."""
    control = next((node for node in nodes if node.role == CONTROL), None)
    stored = labels.stored_request(stack, control) if control else None
    if not control or not stored or stored[1]["operation"] != "openshift.relabel":
        return
    access, log = parse_json(OnCluster, json.dumps(stored[1]["arguments"]), "the step"), Log()
    with logins([], log) as hosts:
        found = look(lambda: OpenShiftCluster(Step(hosts, Handover({}), log), access).nodes())
    if isinstance(found, Unknown):
        yield Unchecked("member", control.cluster, found.reason)
        return
    live = {each.name.removesuffix(f".{access.domain}"): each for each in found}
    yield from members.strangers(control.cluster, live, nodes)
    for node in nodes:
        if node.name in live:
            yield from labels.of_kubernetes(stack, node, live[node.name])
