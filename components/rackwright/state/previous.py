"""Reads the stack's state as it was when this run began, and stores values for later runs.

A rolling replacement needs this. A replacement machine joins through other nodes, whose resources Pulumi
registers only after that join, so their outputs are not available in time.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pulumi

from rackwright._engine.run import per_run
from rackwright._engine.state import read_state

STASH = "pulumi:index:Stash"
LOCAL_COMMAND = "command:local:Command"
REMOTE_COMMAND = "command:remote:Command"

Resources = Mapping[tuple[str, str], Mapping[str, Any]]
"""The outputs of a stack's resources, by type and name."""


def types_in(urn: str) -> list[str]:
    """Return the types in a URN: those of the parents, outermost first, and then the resource's own."""
    return urn.split("::", 3)[2].split("$")


class _DecodedOnDemand(Resources):
    """A mapping that decodes a resource's outputs only when they are looked up."""

    def __init__(self, decoders: Mapping[tuple[str, str], Callable[[], dict[str, Any]]]) -> None:
        self._decoders = decoders

    def __getitem__(self, key: tuple[str, str]) -> dict[str, Any]:
        return self._decoders[key]()

    def __contains__(self, key: object) -> bool:
        return key in self._decoders

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self._decoders)

    def __len__(self) -> int:
        return len(self._decoders)


class PreviousState:
    """The outputs of the stack's resources at the start of this run. Get it from `previous_state`.

    Secrets come out of it as plain values, and every number as a float. In its methods, `kind` is a Pulumi
    type token and `name` is a resource name.
    """

    resources: Resources

    def __init__(self) -> None:
        self._by_urn = read_state()
        self._urns: dict[tuple[str, str], list[str]] = {}
        for urn in self._by_urn:
            self._urns.setdefault((types_in(urn)[-1], urn.split("::", 3)[3]), []).append(urn)
        self.resources = _DecodedOnDemand({key: self._by_urn[urns[-1]] for key, urns in self._urns.items()})

    def urns(self, kind: str, name: str) -> list[str]:
        """Return the URNs of the resources with this type and name. Several differ only in their parents."""
        return self._urns.get((kind, name), [])

    def __bool__(self) -> bool:
        """Return whether an earlier run has completed a local step, so that this is not a first run."""
        return any(kind == LOCAL_COMMAND for kind, _ in self.resources)

    def outputs(self, kind: str, name: str) -> dict[str, Any]:
        """Return a resource's outputs, or an empty dict if it is not in the state."""
        return dict(self.resources.get((kind, name), {}))

    def has(self, kind: str, name: str) -> bool:
        return (kind, name) in self.resources

    def has_step(self, name: str) -> bool:
        """Return whether a local step, such as a `ClusterStep`, has succeeded in an earlier run.

        That may have been for an earlier machine of the node.
        """
        return self.has(LOCAL_COMMAND, name)

    def program(self, name: str) -> str:
        """Return the standard input that a local step has stored, or an empty string."""
        return str(self.outputs(LOCAL_COMMAND, name).get("stdin", ""))

    def steps(self, prefix: str) -> list[dict[str, Any]]:
        """Return the outputs of each local step whose name starts with `prefix`."""
        return [
            self.outputs(*key)
            for key in self.resources
            if key[0] == LOCAL_COMMAND and key[1].startswith(prefix)
        ]

    def record(self, name: str) -> Any:
        """Return the value that a Stash was last given, or None if there is no such Stash."""
        return self.outputs(STASH, name).get("input")

    def first_record(self, name: str) -> Any:
        """Return the value that a Stash was created with, or None if there is no such Stash."""
        return self.outputs(STASH, name).get("output")

    def first_records(self, name: str) -> list[Any]:
        """Return the value that each Stash of this name was created with, under whatever parent."""
        return [self._by_urn[urn]().get("output") for urn in self.urns(STASH, name)]

    def records(self, prefix: str, suffix: str) -> list[Any]:
        """Return the latest value of each Stash whose name has this prefix and this suffix."""
        names = [name for kind, name in self.resources if kind == STASH]
        return [self.record(name) for name in names if name.startswith(prefix) and name.endswith(suffix)]


def previous_state() -> PreviousState:
    """Return the stack's state as it was when this run began. It is read once in a run."""
    return per_run(PreviousState)


def keep(
    name: str, value: pulumi.Input[Any], parent: pulumi.Resource, *after: pulumi.Resource
) -> pulumi.Stash:
    """Store a value in a Stash, once `after` is done. A later run reads it with `PreviousState.record`."""
    options = pulumi.ResourceOptions(parent=parent, depends_on=after, protect=False)
    return pulumi.Stash(name, input=value, opts=options)


def run_counter(step: str, *, is_due: bool) -> int:
    """Return a first trigger for a local step, which rises only in a run in which the step is due."""
    previous = previous_state().outputs(LOCAL_COMMAND, step).get("triggers") or [0]
    return int(previous[0]) + is_due


def gets_new_default(name: str, parent: pulumi.Resource, *, is_new: bool) -> bool:
    """Return whether something was, or is now being, created with a default that older ones must not get.

    A Stash with this name remembers it.
    """
    if not is_new and not previous_state().record(name):
        return False
    keep(name, True, parent)
    return True
