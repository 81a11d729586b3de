"""Decides what state one node is in, and what to try first.

It is a pure function of what was seen.

A node counts as lost only on proof that its disk is gone, or if the operator declares it lost with `--lost`.
That it does not answer or is not ready is no proof: both have causes that can be repaired without losing
data.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rackwright_controller.facts import Unknown
from rackwright_controller.status.model import CONTROL, ClusterView, Node, Observation


@dataclass(frozen=True)
class Diagnosis:
    """A node's state in a few words, and what can be done about it."""

    state: str
    steps: Sequence[str] = ()
    """The repairs to try, none of which loses data."""
    is_healthy: bool = False
    can_be_given_up: bool = False
    """Whether the operator may declare the node lost, because the steps may fail to help."""
    is_lost: bool = False


def diagnose(
    node: Node, seen: Observation, bastion: Observation | None, view: ClusterView | None, is_given_up: bool
) -> Diagnosis:
    """Diagnose one node.

    `bastion` is the observation of its bastion, if it has one. `view` is None unless its cluster answers.
    `is_given_up` says that the operator has declared the node lost.
    """
    if seen.login == "works":
        found = _of_host_that_answers(node, seen, view)
    else:
        found = _without_login(node, seen, bastion, view)
    if is_given_up and found.can_be_given_up:
        return replace(found, steps=(), can_be_given_up=False, is_lost=True)
    return found


def _without_login(
    node: Node, seen: Observation, bastion: Observation | None, view: ClusterView | None
) -> Diagnosis:
    is_ready = view is not None and view.is_ready(node.name)
    if seen.power == "gone":
        return Diagnosis("deleted", is_lost=True)
    if seen.power == "off":
        return Diagnosis("powered off", ["Its server is off. Start it in the cloud."], can_be_given_up=True)
    if bastion is not None and bastion.login != "works":
        return Diagnosis(f"behind {node.via}", [f"SSH goes through {node.via}. Repair that first."])

    if seen.login == "other key":
        state = "other host key"
        steps = [
            "Another host key answers at its address. Check on its console whether it was reinstalled, "
            "only got new keys, or lost its address to another machine."
        ]
    elif seen.login == "refused":
        state = "refuses the login"
        steps = [
            "It runs, but refuses the login. Check the user and key in the cloud's ssh settings, your "
            "SSH agent, and that sudo asks that user for no password."
        ]
    else:
        state, steps = "no answer", _ssh_troubleshooting_steps(node, seen)
    if is_ready:
        steps.append(
            "Its cluster sees it at work, so only SSH fails. If it has only just stopped, "
            "run status again in a minute."
        )
    return Diagnosis(state, steps, can_be_given_up=not is_ready)


def _ssh_troubleshooting_steps(node: Node, seen: Observation) -> list[str]:
    """Return the things to check for a node that does not answer over SSH."""
    if node.via:
        route = (
            f"Check that the bastion or jump host {node.via} can reach it, "
            f"and that allow_from of {node.via} holds the address that you connect from."
        )
    else:
        route = (
            "Check that allow_from holds the address that you connect from, and that no VPN or bastion "
            "is needed from here. If an edit of allow_from locked you out, put it back and run pulumi up."
        )
    if seen.power == "on":
        machine = "The cloud says that its server runs. Look at its console, and reboot it if it hangs."
    else:
        machine = "Look at its console. Start it if it is off, and reboot it if it hangs."
    login = "Check that sshd runs there, and that the login has the right port."
    return [f"It does not answer over SSH, which does not show that it is down. {route}", machine, login]


def _of_host_that_answers(node: Node, seen: Observation, view: ClusterView | None) -> Diagnosis:
    if not isinstance(seen.stopped_services, Unknown) and seen.stopped_services:
        units = seen.stopped_services
        steps = [
            f"{unit} is not running. Start it there with `sudo systemctl start {unit}`. "
            f"If it stops again, `journalctl -u {unit}` says why."
            for unit in units
        ]
        return Diagnosis(f"{', '.join(units)} stopped", steps)
    if seen.membership == "locked":
        return Diagnosis("locked", ["Its swarm is locked. Run `sudo docker swarm unlock` there."])

    needed = {
        "its claim": seen.claim if node.is_existing_host else "",
        "its services": seen.stopped_services,
        "its membership": seen.membership if node.probe else "",
    }
    unread = [
        f"Cannot read {what}: {fact.reason}" for what, fact in needed.items() if isinstance(fact, Unknown)
    ]
    if unread:
        return Diagnosis("unknown", unread, can_be_given_up=not (view and view.is_ready(node.name)))
    if node.is_existing_host and seen.claim != node.machine_id:
        return _of_unclaimed_host(node, seen, view)
    if not node.probe:
        return Diagnosis("up", is_healthy=True)
    return _of_cluster_node(node, seen, view)


def _of_unclaimed_host(node: Node, seen: Observation, view: ClusterView | None) -> Diagnosis:
    """Diagnose an existing host whose /etc/rackwright/id is missing, or is not this node's."""
    if seen.claim:
        step = "Another node has claimed this host. /etc/rackwright/owner there names it."
        return Diagnosis("claimed by another", [step])
    if seen.membership == "member" or (view and view.is_ready(node.name)):
        step = (
            f"It is still a member, but has lost its claim. Write {node.machine_id} into /etc/rackwright/id "
            "there. If it has only just been reinstalled, run status again in a minute."
        )
        return Diagnosis("unclaimed", [step])
    return Diagnosis("reinstalled", is_lost=True)


def _of_cluster_node(node: Node, seen: Observation, view: ClusterView | None) -> Diagnosis:
    if seen.membership == "none":
        step = "It is no member of its cluster. If a run has failed or was interrupted, run pulumi up again."
        return Diagnosis("not a member", [step], can_be_given_up=not (view and view.is_ready(node.name)))

    api_steps = []
    if node.role == CONTROL and isinstance(seen.view, Unknown):
        api_steps = [
            f"Its API does not answer: {seen.view.reason}",
            "Check that it reaches the other control nodes, and read its journal. "
            "If that began with an edit, put the edit back and run pulumi up.",
        ]
    if view is None:
        steps = api_steps or ["Its cluster does not answer. Repair the control nodes first."]
        return Diagnosis("up, no quorum", steps, can_be_given_up=node.role == CONTROL)

    state = view.states.get(node.name, "not a member")
    if not view.is_ready(node.name):
        step = (
            "It answers, but its cluster does not see it at work. Check its journal, its free disk space, "
            "its clock and its route to the control nodes. Then try a reboot."
        )
        return Diagnosis(state, [step], can_be_given_up=True)
    if api_steps:
        return Diagnosis(f"{state},no-api", api_steps, can_be_given_up=True)
    return Diagnosis(state, is_healthy=True)
