"""Declares the step that lets a group's new nodes reach the hosts which the same run removes.

Pulumi removes a node last, and no longer updates its firewall. Until then it is still a member, which a new
control node needs in order to join, and whose pods the others must reach.
"""

from collections.abc import Callable, Sequence

from pulumi import Input, Resource, ResourceOptions

from rackwright.clouds.base import Cloud, Request
from rackwright.model.outputs import once_declared
from rackwright.remote import controller_step
from rackwright.remote.meaning import QUIET
from rackwright.state import node_records
from rackwright.state.previous import previous_state, run_counter


def admit_new_nodes(
    cloud: Cloud, request: Request, ranges: Callable[[Sequence[str]], list[Input[str]]]
) -> dict[str, list[Resource]]:
    """Declare the step, if the group needs one, and return what each new node must wait for, by its name.

    `ranges` returns the CIDRs of the nodes that it is given.
    """
    records = {each["name"]: each for each in node_records.previous().values() if each["cloud"] == cloud.name}
    new = [node.name for node in request.nodes if records and node.name not in records]
    name = f"{cloud.name}-{request.name}:arrivals"
    # Once the step exists, it stays in the program, so that the next preview is empty.
    if not new and not previous_state().has_step(name):
        return {}

    departing = once_declared(
        lambda: [each for node, each in records.items() if "access" in each and not cloud.has_node(node)]
    )
    admit = controller_step.Request(
        "firewall.admit",
        {"departing": departing.apply(lambda known: [each["name"] for each in known]), "ranges": ranges(new)},
        handover=cloud.login.handover.key,
        logins=departing.apply(lambda known: [each["access"] for each in known]),
    )
    step = controller_step.ControllerStep(
        name,
        request.name,
        [request.via] if request.via else [],
        admit,
        triggers=[run_counter(name, is_due=bool(new))],
        meaning=QUIET,
        opts=ResourceOptions(parent=request.parent),
    )
    # Pulumi writes the whole state for each step whose dependencies change, so the other nodes do not wait.
    return {node: [step] for node in new}
