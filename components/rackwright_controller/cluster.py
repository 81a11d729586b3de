"""What a distribution supplies, so that the controller can take its nodes down and remove them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import Enum, auto

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Fact
from rackwright_controller.guards import LocalVolume, Member


@dataclass(frozen=True, kw_only=True)
class Machine:
    """The machine of a node, as the stack knows it."""

    name: str
    """The node's name in the stack."""
    group: str
    id: str
    address: str
    is_control: bool
    lasting_paths: list[str] = field(default_factory=list)
    """The folders whose data stays when the machine goes."""


class Presence(Enum):
    MEMBER = auto()
    ABSENT = auto()
    """It never joined, or has been taken out. The cluster may still count on its data or its vote."""
    SUCCEEDED = auto()
    """Another machine has its name by now, so nothing under that name is ours to touch."""


class Cluster(ABC):
    """A live cluster. Nodes go by their names in the stack.

    A method that cannot see or do what it is asked raises `Failure`. It never answers "nothing".
    """

    volume_kind = "claims"
    workload_kind = "pods"
    """What messages call its volumes and its workloads."""

    @abstractmethod
    def connect(self, seconds: float, last: str | None = None) -> None:
        """Find a way to the API within `seconds`. The node `last` is used only if no other serves it."""

    @abstractmethod
    def presence(self, machine: Machine) -> Presence: ...

    @abstractmethod
    def is_down(self, node: str) -> bool:
        """Whether the cluster itself has given a member up, so that it can be neither drained nor missed."""

    @abstractmethod
    def local_volumes(self, machine: Machine) -> Sequence[LocalVolume]:
        """The data that this node alone holds, whether it answers or not."""

    @abstractmethod
    def unmanaged_workloads(self, node: str) -> Sequence[str]:
        """What a drain would delete for good."""

    @abstractmethod
    def homeless_workloads(self, node: str, leaving: Collection[str]) -> Sequence[str]:
        """What runs on the node, and can run on none of those that are not `leaving`."""

    @abstractmethod
    def members(self, group: str) -> Sequence[Member]: ...

    @abstractmethod
    def voters(self) -> Mapping[str, Fact[bool]]:
        """Who counts for the quorum, and whether each works."""

    @abstractmethod
    def lock(self, group: str) -> AbstractContextManager[Callable[[], None]]:
        """Hold the group's lock. It gives a function that fails unless the lock is still ours."""

    @abstractmethod
    def take_down(self, node: str) -> None:
        """Keep new work off the node, and mark it so that `members` reports it as taken down."""

    @abstractmethod
    def put_back(self, node: str) -> None:
        """Undo `take_down`."""

    @abstractmethod
    def drain(self, node: str, seconds: int) -> Sequence[str]:
        """Move the node's work away. Return what has not left in time."""

    def stranded_workloads(self, node: str) -> Sequence[str]:
        """What the drain has moved off the node, and the scheduler has found no place for."""
        return ()

    @abstractmethod
    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        """Take the votes of `silent_voters`, and then take the node out. It is safe to run twice."""

    def serves(self, node: str) -> bool:
        """Whether this control node, which answers over SSH, still serves the cluster. A restore asks."""
        raise Failure("this distribution cannot be restored", "Take restore out")

    def check_snapshot(self, description: str) -> None:
        """Raise `Failure` unless a snapshot, as `describe_snapshot` prints it on a host, fits the config."""
        raise Failure("this distribution cannot be restored", "Take restore out")
