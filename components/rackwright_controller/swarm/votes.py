"""The managers' Raft quorum: which managers have a vote and work, and how to demote and remove one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Fact, Unknown, look, retry, wait_until
from rackwright_controller.guards import Guard, Objection, guard_quorum
from rackwright_controller.swarm.docker import scripts
from rackwright_controller.swarm.managers import ELECTION_SECONDS, Managers
from rackwright_controller.swarm.views import NODE_LABEL, Node


def guard_restart(node: str, voters: Fact[Mapping[str, Fact[bool]]]) -> list[Objection]:
    """Object unless the swarm keeps its quorum while this node restarts. A sole manager is exempt."""
    if isinstance(voters, Unknown):
        return guard_quorum(node, voters, None)
    if node not in voters or len(voters) == 1:
        return []
    silent = sorted(name for name, works in voters.items() if works is not True and name != node)
    if 2 * (len(silent) + 1) < len(voters):
        return []
    reason = f"these do not answer: {' '.join(silent)}" if silent else "there is only one"
    cause = f"the other managers would have no quorum while {node} restarts, since {reason}"
    return [Objection(node, Guard.QUORUM, cause, "Start the managers that are down, or take them out first")]


def _works(managers: Managers, node: Node) -> Fact[bool]:
    """Return whether a manager works.

    The swarm's own view lags behind a crash, so the serving manager also tries the node's port.
    """
    address = node.manager_address or ""

    def is_port_open() -> bool:
        state = managers.step.hosts.call(managers.serving.host, scripts("member"), "port_state", address)
        return state == "open\n"

    works = node.is_reachable and look(is_port_open)
    if works is False and NODE_LABEL not in node.labels:
        # False would make it look like a dead node of this stack that has left the config, and those are
        # demoted.
        return Unknown(f"{node.name} is no node of this stack")
    return works


def voters(managers: Managers, nodes: Sequence[Node]) -> dict[str, Fact[bool]]:
    """Return whether each manager with a vote works, by its node id."""
    return {node.id: _works(managers, node) for node in nodes if node.has_vote}


def demote(managers: Managers, node_id: str) -> None:
    """Demote a node to a worker, if it is a manager. The caller must have checked the quorum."""
    node = managers.find_node(node_id)
    if node is None or not node.is_manager:
        return
    managers.change_node(node_id, lambda found: replace(found, role="worker"))
    if not wait_until(lambda: not managers.node(node_id).has_vote, 90, "the manager to lose its vote"):
        raise Failure(f"the swarm does not demote {node.name}", "See docker node ls on a manager")


def forget(managers: Managers, node_id: str) -> None:
    """Remove a node from the swarm's list of nodes. It must have no vote, and have left or be dead."""
    retry(lambda: managers.delete(f"/nodes/{node_id}?force=true"), ELECTION_SECONDS)
