"""The procedure for taking a node out of service and removing it, which all distributions share.

1. Connect to the cluster, and check that no replacement machine has taken over the node's name.
2. Ask the guards what would be lost, and whether the quorum would hold. A refusal changes nothing.
3. Under the group's lock, check `max_unavailable`, and take the node out of service.
4. Drain it, and ask the guards again. If they refuse now, it goes back in service.
5. Remove it from the quorum, if it is a control node, and from the cluster.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rackwright_controller.cluster import Cluster, Machine, Presence
from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look
from rackwright_controller.guards import (
    Guard,
    Objection,
    departing_silent,
    guard_capacity,
    guard_max_unavailable,
    guard_quorum,
    guard_unmanaged,
    guard_volumes,
    refuse_on,
    unforced,
)
from rackwright_controller.progress import reporting
from rackwright_controller.step import Step

CONNECT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Downtime:
    """The conditions under which a node of a group may be taken out of service."""

    node: str
    group: str
    needed: Collection[str] | None
    """The nodes that count against the limit when they do not work. None means all members."""
    max_unavailable: int
    patience_seconds: int
    """How long to wait while the same nodes are unavailable. The wait starts over when they change."""
    forced: Collection[Guard]


def take_down(step: Step, cluster: Cluster, terms: Downtime) -> None:
    """Wait until `max_unavailable` allows it, and take the node out of service under the group's lock."""
    waiting_for: Sequence[Objection] = ()
    deadline = 0.0
    with reporting(f"waiting for the other nodes of {terms.group} before {terms.node} goes down"):
        while True:
            with cluster.lock(terms.group) as confirm_lock:
                members = look(lambda: cluster.members(terms.group))
                objections = unforced(
                    guard_max_unavailable(
                        terms.node, terms.group, members, terms.needed, terms.max_unavailable
                    ),
                    terms.forced,
                )
                if not objections:
                    confirm_lock()
                    cluster.take_down(terms.node)
                    return
            if not waiting_for or (objections != waiting_for and not isinstance(members, Unknown)):
                step.say(f"waiting: {objections[0].cause}")
                waiting_for, deadline = objections, time.monotonic() + terms.patience_seconds
            if time.monotonic() >= deadline:
                refuse_on(objections)
            time.sleep(2)


@contextmanager
def back_in_service_on_failure(cluster: Cluster, node: str) -> Iterator[None]:
    """Try to put the node back in service if the `with` block raises or is interrupted."""
    try:
        yield
    except BaseException:
        look(lambda: cluster.put_back(node))
        raise


def drain(cluster: Cluster, node: str, seconds: int) -> None:
    """Drain a node that has been taken down, and refuse if workloads are still on it after `seconds`."""
    with reporting(f"waiting for the {cluster.workload_kind} to leave {node}"):
        staying = cluster.drain(node, seconds)
    if staying:
        cause = f"these {cluster.workload_kind} have not left after {seconds} seconds: {' '.join(staying)}"
        remedy = "Make room for them, or loosen their disruption budget"
        refuse_on([Objection(node, Guard.DRAIN, cause, remedy)])


def objections_to_loss(
    cluster: Cluster, machine: Machine, leaving_for_good: Collection[str]
) -> list[Objection]:
    """Return the guards' objections to what would be lost with a machine.

    It changes nothing. Capacity is checked only if the node is in `leaving_for_good`.
    """
    node = machine.name
    volumes = look(lambda: cluster.local_volumes(machine))
    objections = guard_volumes(node, volumes, machine.lasting_paths, cluster.volume_kind)
    objections += guard_unmanaged(node, look(lambda: cluster.unmanaged_workloads(node)))
    if node in leaving_for_good:
        objections += guard_capacity(node, look(lambda: cluster.homeless_workloads(node, leaving_for_good)))
    return objections


def objections_without_cluster(machine: Machine, failure: Failure) -> list[Objection]:
    """Return the objections to deleting a machine whose cluster cannot be reached."""
    unknown = Unknown("the cluster cannot be asked")
    return [
        Objection(machine.name, Guard.UNREACHABLE, failure.cause, failure.advice),
        *guard_volumes(machine.name, unknown, machine.lasting_paths),
        *(guard_quorum(machine.name, unknown, None) if machine.is_control else ()),
    ]


def _refuse_overwrite(step: Step, cluster: Cluster, machine: Machine) -> None:
    """Refuse to delete a control node for a restore if it still serves the cluster.

    A restore deletes control nodes without removing them from the cluster. The preflight makes this check
    too, but may not have run.
    """
    if Guard.OVERWRITE in step.forced(machine.name):
        return
    if step.hosts.answers(machine.name) and cluster.serves(machine.name):
        refuse_on([overwrite_objection(machine.name)])


def overwrite_objection(node: str) -> Objection:
    """Return the objection to a restore over a cluster that `node` still serves."""
    cause = f"{node} still serves the cluster that restore would overwrite"
    return Objection(node, Guard.OVERWRITE, cause, "Take restore out")


def remove(
    step: Step, cluster: Cluster, machine: Machine, *, max_unavailable: int, drain_seconds: int
) -> None:
    """Remove a node from its cluster, so that its machine may be deleted.

    The node itself need not be reachable. `max_unavailable` is the stored limit, which applies unless the
    running program hands over another.
    """
    node, group, forced = machine.name, machine.group, step.forced(machine.name)
    if step.handover.is_restoring(group):
        _refuse_overwrite(step, cluster, machine)
        return
    try:
        cluster.connect(0 if Guard.UNREACHABLE in forced else CONNECT_SECONDS, last=node)
    except Failure as failure:
        refuse_on(unforced(objections_without_cluster(machine, failure), forced))
        return
    presence = cluster.presence(machine)
    if presence is Presence.SUCCEEDED:
        return

    declared = step.handover.nodes(group)
    has_replacement = declared is not None and node in declared
    leaving_for_good = [] if has_replacement else [node]

    def check(leaving: Collection[str]) -> list[str]:
        """Refuse on any objection that is not forced, and return the dead voters to remove first."""
        objections, silent = objections_to_loss(cluster, machine, leaving), []
        if machine.is_control:
            voters = look(cluster.voters)
            objections += guard_quorum(node, voters, declared)
            silent = [] if isinstance(voters, Unknown) else departing_silent(voters, declared)
        refuse_on(unforced(objections, forced))
        return [name for name in silent if name != node]

    silent_voters = check(leaving_for_good)
    step.say(f"removing {node}")
    if presence is Presence.MEMBER and not cluster.is_down(node):
        terms = Downtime(
            node=node,
            group=group,
            # Nodes that leave the config together wait only for one another, and not for unhealthy nodes.
            # Each may have to wait for as long as a whole removal takes.
            needed=declared if has_replacement or declared is None else (),
            max_unavailable=step.handover.max_unavailable(group) or max_unavailable,
            patience_seconds=drain_seconds if has_replacement else drain_seconds + 600,
            forced=forced,
        )
        with back_in_service_on_failure(cluster, node):
            take_down(step, cluster, terms)
            if Guard.DRAIN not in forced:
                drain(cluster, node, drain_seconds)
                if not has_replacement and Guard.CAPACITY not in forced:
                    refuse_on(guard_capacity(node, look(lambda: cluster.stranded_workloads(node))))
            silent_voters = check(())
    cluster.remove(machine, silent_voters)
