"""Gives a group's nodes their labels and availability."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from rackwright_controller.facts import retry
from rackwright_controller.step import Step
from rackwright_controller.swarm.managers import ELECTION_SECONDS, Managers, SwarmAddress
from rackwright_controller.swarm.views import DEPARTING_LABEL, GROUP_LABEL, TAKEN_DOWN_LABEL, Node

DEFAULT = "default-"
"""The prefix of an availability that is a default, and not the user's choice.

An adopted node keeps its own availability instead of such a default.
"""

_LAST_AVAILABILITY = "rackwright.availability"
_LAST_LABELS = "rackwright.labels"


def labelled(node: Node, labels: Mapping[str, str], availability: str, *, is_new: bool = False) -> Node:
    """Return the node with the config's labels and availability.

    Labels that others have set stay. So does an availability that others have set, until the one in the
    config changes. `is_new` says that Rackwright joined the node, and did not adopt it.
    """
    last = node.labels.get(_LAST_AVAILABILITY)
    stale = {*node.labels.get(_LAST_LABELS, "").split(), DEPARTING_LABEL}
    if last != availability and (is_new or last or not availability.startswith(DEFAULT)):
        node = replace(node, availability=availability.removeprefix(DEFAULT))
        stale.add(TAKEN_DOWN_LABEL)
    kept = {key: value for key, value in node.labels.items() if key not in stale}
    record = {_LAST_AVAILABILITY: availability, _LAST_LABELS: " ".join(sorted(labels))}
    return replace(node, labels={**kept, **labels, **record})


def _departing(node: Node) -> Node:
    return replace(node, labels={**node.labels, DEPARTING_LABEL: "true"})


def _rotate_join_token(managers: Managers) -> None:
    """Rotate the workers' join token. A join that is under way fetches the new one when it retries."""
    swarm = managers.swarm()
    managers.post(f"/swarm/update?rotateWorkerToken=true&version={swarm.version}", swarm.spec)


@dataclass(frozen=True, kw_only=True)
class RollCall:
    """Labels the nodes of a group, flags those that have left the config, and rotates the join token."""

    swarm: SwarmAddress
    group: str
    node_ids: list[str]
    availabilities: list[str]
    labels: dict[str, str]
    is_ours: bool
    """Whether this stack created the swarm. The join token of an adopted swarm is not rotated."""

    def run(self, step: Step) -> None:
        managers = Managers(step, self.swarm)
        wanted = dict(zip(self.node_ids, self.availabilities, strict=True))
        for node in managers.nodes():
            if node.labels.get(GROUP_LABEL) != self.group:
                continue
            if node.id not in wanted:
                managers.change_node(node.id, _departing)
            elif labelled(node, self.labels, wanted[node.id]) != node:
                change = partial(labelled, labels=self.labels, availability=wanted[node.id])
                managers.change_node(node.id, change)
        if self.is_ours:
            retry(lambda: _rotate_join_token(managers), ELECTION_SECONDS)
