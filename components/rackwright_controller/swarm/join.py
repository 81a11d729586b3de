"""Makes a node a member of the swarm.

A manager joins as a worker and is then promoted. So a join that fails does not weaken the quorum, and the
managers' token is never used.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, wait_until
from rackwright_controller.guards import guard_quorum, refuse_on
from rackwright_controller.step import Step
from rackwright_controller.swarm import votes
from rackwright_controller.swarm.cluster import machine_label
from rackwright_controller.swarm.docker import Docker, scripts
from rackwright_controller.swarm.labels import labelled
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.views import (
    ADDRESS_LABEL,
    GROUP_LABEL,
    MACHINE_LABEL,
    NODE_LABEL,
    Daemon,
    Node,
)

_MEMBER = scripts("api", "member")


class Standing(Enum):
    """How a host that is to join relates to the swarm."""

    OUTSIDE = auto()
    MEMBER = auto()
    FAILED_JOIN = auto()
    """An earlier join did not complete. The host must leave before it can join again."""


def standing(daemon: Daemon, entry: Node | None, trusted_ca: str, swarm_ca: str) -> Standing:
    """Classify a host by its Docker daemon, the swarm's entry for it, and the CA that it trusts, if any.

    A failed join is cleared by leaving with force, which erases the host's swarm state. So this refuses,
    instead of reporting a failed join, for a manager and for a member of another swarm.
    """
    if daemon.state == "inactive":
        return Standing.OUTSIDE
    if daemon.state == "locked":
        raise Failure("it is in a swarm that is locked", "Run docker swarm unlock there")
    if entry and entry.is_ready:
        return Standing.MEMBER
    if entry and (entry.is_manager or daemon.acts_as_manager):
        raise Failure(
            "it is a manager of this swarm, but is not ready. A manager is never forced out",
            "See journalctl -u docker there. To have it join anew, take it out of the config and put it back",
        )
    trusts_another = bool(trusted_ca) and trusted_ca.split() != swarm_ca.split()
    if not entry and (daemon.acts_as_manager or trusts_another):
        raise Failure("it is in another swarm", "Take it out of that one, with docker swarm leave")
    return Standing.FAILED_JOIN


def predecessors(nodes: Sequence[Node], address: str) -> list[Node]:
    """Return the swarm's entries for earlier machines at the address of a host that is in no swarm."""
    return [
        node
        for node in nodes
        if node.labels.get(ADDRESS_LABEL) == address or (node.address == address and not node.is_ready)
    ]


@dataclass(frozen=True, kw_only=True)
class Join:
    """Joins a node, labels it, promotes it if it is to be a manager, and returns its id in the swarm."""

    swarm: SwarmAddress
    node: str
    machine_id: str
    address: str
    group: str
    is_manager: bool
    is_ours: bool
    """Whether this stack created the swarm. If so, the host is set up to leave it when it is released."""
    availability: str
    labels: dict[str, str]
    mtu: int
    timeout_seconds: int

    def run(self, step: Step) -> str:
        managers, docker = Managers(step, self.swarm), Docker(step.hosts, self.node)
        managers.connect(last=self.node)
        deadline, attempts = time.monotonic() + self.timeout_seconds, 0
        while (node_id := self._check_or_clear_membership(managers, docker)) is None:
            if attempts >= 2 and time.monotonic() >= deadline:
                raise Failure(
                    f"it has not joined in {attempts} attempts",
                    "Check that it reaches port 2377 of the managers, and that its clock is right",
                )
            time.sleep(min(attempts, 5))
            attempts += 1
            self._try_to_join(managers, docker)
        is_new = step.hosts.succeeds(self.node, _MEMBER, "was_entered")
        managers.change_node(node_id, lambda node: self._labelled(node, is_new))
        if self.is_manager:
            self._promote(managers, docker, node_id)
        return node_id

    def _check_or_clear_membership(self, managers: Managers, docker: Docker) -> str | None:
        """Return the node's id if it is a working member.

        Otherwise clear any failed join, and return None.
        """
        step, daemon = managers.step, docker.daemon()
        if daemon.state == "inactive":
            return None
        entry = managers.find_node(daemon.node_id)
        if entry and not entry.is_ready:
            wait_until(lambda: managers.node(daemon.node_id).is_ready, 20, "the node to be ready")
            entry = managers.find_node(daemon.node_id)
        trusted_ca = swarm_ca = ""
        if entry is None:
            trusted_ca, swarm_ca = step.hosts.call(self.node, _MEMBER, "trusted_ca"), managers.swarm().root_ca
        if standing(daemon, entry, trusted_ca, swarm_ca) is Standing.MEMBER:
            return daemon.node_id
        step.say(f"clearing the failed join of {self.node}")
        step.hosts.call(self.node, _MEMBER, "leave_swarm")
        if entry:
            votes.forget(managers, entry.id)
        return None

    def _try_to_join(self, managers: Managers, docker: Docker) -> None:
        """Remove the entries of earlier machines at this address, and try once to join.

        The node joins drained, so that it gets no task before it has its labels.
        """
        step = managers.step
        if (mtu := docker.interface_mtu(self.address)) < self.mtu:
            raise Failure(
                f"its interface carries {mtu} bytes, and the swarm's overlays send {self.mtu}",
                f"Raise that, or set mtu to {mtu}",
            )
        for earlier in predecessors(managers.nodes(), self.address):
            if earlier.has_vote:
                refuse_on(
                    guard_quorum(earlier.id, votes.voters(managers, managers.nodes()), None),
                    can_be_forced=False,
                )
            votes.demote(managers, earlier.id)
            votes.forget(managers, earlier.id)
        token = managers.swarm().worker_token
        step.log.hide(token)
        request = {
            "ListenAddr": "0.0.0.0:2377",
            "AdvertiseAddr": self.address,
            "RemoteAddrs": [managers.node(managers.daemon().node_id).manager_address],
            "JoinToken": token,
            "Availability": "drain",
        }
        step.hosts.call(self.node, _MEMBER, "note_entry", str(self.is_ours).lower())
        if isinstance(outcome := look(lambda: docker.post("/swarm/join", request)), Unknown):
            step.log.keep(outcome.reason)

    def _labelled(self, node: Node, is_new: bool) -> Node:
        node = labelled(node, self.labels, self.availability, is_new=is_new)
        identity = {
            NODE_LABEL: self.node,
            GROUP_LABEL: self.group,
            MACHINE_LABEL: machine_label(self.machine_id),
            ADDRESS_LABEL: self.address,
        }
        return replace(node, labels={**node.labels, **identity})

    def _promote(self, managers: Managers, docker: Docker, node_id: str) -> None:
        """Promote the node, and wait until it serves the swarm.

        A new manager that does not become reachable is made a worker again.
        """
        was_manager = managers.node(node_id).has_vote
        managers.change_node(node_id, lambda node: replace(node, role="manager"))
        if not wait_until(
            lambda: managers.node(node_id).is_reachable,
            self.timeout_seconds,
            "the new manager to be reachable",
        ):
            if not was_manager:
                managers.change_node(node_id, lambda node: replace(node, role="worker"))
            raise Failure(
                "it has joined, but does not come up as a manager",
                "Check that the managers reach its port 2377, and see journalctl -u docker there",
            )
        if not wait_until(
            lambda: docker.swarm().id == self.swarm.id, self.timeout_seconds, "the node to know its swarm"
        ):
            raise Failure("it is promoted, but does not serve the swarm", "See journalctl -u docker there")
