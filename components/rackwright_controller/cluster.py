"""The interface that a distribution implements, so that the controller can drain and remove its nodes."""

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
    """The folders whose data survives when the machine is deleted. `/` means that all of it does."""


class Presence(Enum):
    """Whether a particular machine is a node of its cluster."""

    MEMBER = auto()
    ABSENT = auto()
    """It never joined, or has been removed. The cluster may still depend on its data or its quorum vote."""
    SUCCEEDED = auto()
    """A replacement machine has taken over its name, so nothing under that name may be touched."""


class Cluster(ABC):
    """A live cluster, whose methods take and return the names that nodes have in the stack.

    A method that cannot observe or do what it is asked raises `Failure`. It never returns an empty result
    instead, which the guards would read as "nothing to lose".
    """

    volume_kind = "claims"
    workload_kind = "pods"
    """What messages call its volumes and its workloads."""

    @abstractmethod
    def connect(self, seconds: float, last: str | None = None) -> None:
        """Connect to the API within `seconds`. The node `last` is used only if no other serves the API."""

    @abstractmethod
    def presence(self, machine: Machine) -> Presence:
        """Return whether this machine is a member, is absent, or has been replaced."""

    @abstractmethod
    def is_down(self, node: str) -> bool:
        """Whether the cluster itself considers a member down.

        Such a node cannot be drained, and removing it takes no working node out of service.
        """

    @abstractmethod
    def local_volumes(self, machine: Machine) -> Sequence[LocalVolume]:
        """Return the volumes whose data only this node holds, whether the node answers or not."""

    @abstractmethod
    def unmanaged_workloads(self, node: str) -> Sequence[str]:
        """Return the node's workloads that a drain would delete and nothing would start again."""

    @abstractmethod
    def homeless_workloads(self, node: str, leaving: Collection[str]) -> Sequence[str]:
        """Return the node's workloads that can run nowhere once the nodes in `leaving` are gone."""

    @abstractmethod
    def members(self, group: str) -> Sequence[Member]:
        """Return the nodes of a group that the cluster knows, with their health."""

    @abstractmethod
    def voters(self) -> Mapping[str, Fact[bool]]:
        """Return the nodes that count for the quorum, and whether each works."""

    @abstractmethod
    def lock(self, group: str) -> AbstractContextManager[Callable[[], None]]:
        """Hold the group's lock for a `with` block.

        The context manager yields a function that raises `Failure` unless this step still holds the lock.
        """

    @abstractmethod
    def take_down(self, node: str) -> None:
        """Cordon the node, and mark it so that `members` reports it as taken down."""

    @abstractmethod
    def put_back(self, node: str) -> None:
        """Undo `take_down`."""

    @abstractmethod
    def drain(self, node: str, seconds: int) -> Sequence[str]:
        """Move the node's workloads to other nodes. Return those that have not left after `seconds`."""

    def stranded_workloads(self, node: str) -> Sequence[str]:
        """Return the workloads that the drain evicted and the scheduler has found no other node for."""
        return ()

    @abstractmethod
    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        """Remove `silent_voters` from the quorum, and then the node from the cluster.

        `silent_voters` are control nodes that do not work and have left the config. It is safe to run twice.
        """

    def serves(self, node: str) -> bool:
        """Whether this control node, which answers over SSH, still serves the cluster's API.

        A restore checks this so that it does not overwrite a working cluster.
        """
        raise Failure("this distribution cannot be restored", "Take restore out")

    def check_snapshot(self, description: str) -> None:
        """Raise `Failure` unless a snapshot fits the config.

        `description` is what the distribution's shell function `describe_snapshot` prints on a host.
        """
        raise Failure("this distribution cannot be restored", "Take restore out")
