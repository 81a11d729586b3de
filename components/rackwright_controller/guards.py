"""The guards: pure decisions on whether a node may be taken down or removed.

Each takes facts that may be unknown, and returns its objections. An unknown fact is an objection.
"""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Fact, Unknown


class Guard(StrEnum):
    """The guards, by the names with which the `force` setting switches one off for a node."""

    VOLUMES = "volumes"
    UNMANAGED_PODS = "unmanaged-pods"
    CAPACITY = "capacity"
    DRAIN = "drain"
    MAX_UNAVAILABLE = "max-unavailable"
    QUORUM = "quorum"
    UNREACHABLE = "unreachable"
    SNAPSHOT = "snapshot"
    OVERWRITE = "overwrite"


RISKS = {
    Guard.VOLUMES: "the data in its local volumes is lost",
    Guard.UNMANAGED_PODS: "its pods that have no controller are deleted for good",
    Guard.CAPACITY: "its workloads may find no other node",
    Guard.DRAIN: "its workloads are stopped without a drain, whatever their disruption budgets say",
    Guard.MAX_UNAVAILABLE: "more nodes than max_unavailable may be down at once",
    Guard.QUORUM: "the control plane may lose its quorum",
    Guard.UNREACHABLE: "it is taken for dead although it, or its cluster, could not be asked",
    Guard.SNAPSHOT: "a restore deletes it although the snapshot is not verified, or its own data not saved",
    Guard.OVERWRITE: "a restore overwrites the cluster that it still serves",
}
"""What the operator risks by forcing each guard."""

FORCE_RECORD = ":force"
"""The suffix of the name of the resource that shows the `force` setting in a preview."""


@dataclass(frozen=True)
class Objection:
    """One guard's reason not to go ahead with a node, and what the operator can do about it."""

    node: str
    guard: Guard
    cause: str
    remedy: str


class Refusal(Failure):
    """The failure for objections that were not forced. Its advice spells out the `force` setting to use."""

    def __init__(self, objections: Sequence[Objection], *, can_be_forced: bool = True) -> None:
        # The inner dictionaries serve as ordered sets of each node's guards.
        guards: dict[str, dict[str, None]] = {}
        for each in objections:
            guards.setdefault(each.node, {})[each.guard] = None
        setting = ", ".join(f"{node}: [{', '.join(names)}]" for node, names in guards.items())
        remedies = ". ".join(dict.fromkeys(each.remedy for each in objections))
        if can_be_forced:
            remedies += f". To go on regardless, give the control plane force: {{{setting}}}"
        super().__init__("; ".join(dict.fromkeys(each.cause for each in objections)), remedies)
        self.objections = objections


def unforced(objections: Iterable[Objection], forced: Collection[Guard]) -> list[Objection]:
    """Return the objections of the guards that the operator has not switched off."""
    return [each for each in objections if each.guard not in forced]


def refuse_on(objections: Sequence[Objection], *, can_be_forced: bool = True) -> None:
    """Raise `Refusal` if there are any objections. It advises `force` only if the caller honours that."""
    if objections:
        raise Refusal(objections, can_be_forced=can_be_forced)


def _unchecked(node: str, guard: Guard, question: str, fact: Unknown) -> list[Objection]:
    """Return the objection of a guard that could not observe the fact that it needs."""
    cause = f"it is unknown {question}, since {fact.reason}"
    return [Objection(node, guard, cause, "Fix that, so that the check can be made")]


@dataclass(frozen=True)
class LocalVolume:
    """A volume whose data only one node holds."""

    name: str
    path: str | None
    """Its path on the node, or None if the cluster does not report one."""


def _outlives_machine(volume: LocalVolume, lasting_paths: Sequence[str]) -> bool:
    path = PurePosixPath(posixpath.normpath(volume.path or "/"))
    return any(path.is_relative_to(lasting) for lasting in lasting_paths)


def guard_volumes(
    node: str, volumes: Fact[Sequence[LocalVolume]], lasting_paths: Sequence[str], kind: str = "claims"
) -> list[Objection]:
    """Object if deleting the machine loses data. `kind` is what the distribution calls its volumes."""
    if "/" in lasting_paths:
        return []
    if isinstance(volumes, Unknown):
        return _unchecked(node, Guard.VOLUMES, f"what data {node} holds", volumes)
    lost = [each.name for each in volumes if not _outlives_machine(each, lasting_paths)]
    cause = f"the disk of {node} goes with it, and holds the data of these {kind}: {' '.join(lost)}"
    return [Objection(node, Guard.VOLUMES, cause, f"Move that data, and delete the {kind}")] if lost else []


def guard_unmanaged(node: str, pods: Fact[Sequence[str]]) -> list[Objection]:
    """Object if a drain would delete pods that nothing starts again."""
    if isinstance(pods, Unknown):
        return _unchecked(node, Guard.UNMANAGED_PODS, f"which pods run on {node}", pods)
    cause = f"on {node}, these pods have no controller, so nothing would start them again: {' '.join(pods)}"
    remedy = "Delete them yourself, or run them under a Deployment"
    return [Objection(node, Guard.UNMANAGED_PODS, cause, remedy)] if pods else []


def guard_capacity(node: str, homeless: Fact[Sequence[str]]) -> list[Objection]:
    """Object if a node that gets no replacement machine has workloads that fit on no other node."""
    if isinstance(homeless, Unknown):
        return _unchecked(node, Guard.CAPACITY, f"where the workloads of {node} can go", homeless)
    cause = f"without {node}, these have nowhere to go: {' '.join(homeless)}"
    remedy = "Keep or add a node that they can run on, or delete them"
    return [Objection(node, Guard.CAPACITY, cause, remedy)] if homeless else []


@dataclass(frozen=True)
class Member:
    """A node of a group, as the live cluster reports it."""

    name: str
    is_healthy: Fact[bool]
    is_taken_down: bool = False
    """Whether a Rackwright step has taken it out of service."""


def guard_max_unavailable(
    node: str, group: str, members: Fact[Sequence[Member]], needed: Collection[str] | None, limit: int
) -> list[Objection]:
    """Object if `limit` other nodes of the group are unavailable already.

    A node is unavailable if Rackwright has taken it down, or if it is in `needed` and is missing or not known
    to work. If `needed` is None, every member is needed.
    """
    if isinstance(members, Unknown):
        return _unchecked(node, Guard.MAX_UNAVAILABLE, f"which nodes of {group} work", members)
    working = {each.name for each in members if each.is_healthy is True}
    expected = {each.name for each in members} if needed is None else set(needed)
    taken_down = {each.name for each in members if each.is_taken_down}
    down = sorted((taken_down | (expected - working)) - {node})
    if len(down) < limit:
        return []
    cause = f"{node} stays in service, since {limit} of {group} may be unavailable, and these are: "
    remedy = "Repair those first; rackwright status says how"
    return [Objection(node, Guard.MAX_UNAVAILABLE, cause + " ".join(down), remedy)]


def departing_silent(voters: Mapping[str, Fact[bool]], declared: Collection[str] | None) -> list[str]:
    """Return the voters that are known not to work and are not in `declared`, the config's nodes.

    They are removed from the quorum first, since the remaining voters then tolerate more failures. If
    `declared` is None, the config is unknown and none is returned.
    """
    if declared is None:
        return []
    return [name for name, works in voters.items() if works is False and name not in declared]


def guard_quorum(
    node: str, voters: Fact[Mapping[str, Fact[bool]]], declared: Collection[str] | None
) -> list[Objection]:
    """Object unless a majority of the remaining voters is known to work.

    The voters that remain are all but `node` and those that `departing_silent` returns.
    """
    if isinstance(voters, Unknown):
        return _unchecked(node, Guard.QUORUM, "which control nodes work", voters)
    staying = voters.keys() - {node, *departing_silent(voters, declared)}
    silent = sorted(name for name in staying if voters[name] is not True)
    if 2 * len(silent) < len(staying):
        return []
    reason = f"these do not answer: {' '.join(silent)}" if silent else "there are none"
    cause = f"the other control nodes would have no quorum without {node}, since {reason}"
    return [Objection(node, Guard.QUORUM, cause, "Repair those first; rackwright status says how")]
