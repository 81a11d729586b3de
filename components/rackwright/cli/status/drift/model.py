"""The results of comparing a stack with what is live."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rackwright_controller.ssh import Hosts


@dataclass(frozen=True)
class Remedy:
    """How `rackwright repair` puts something back. It does the parts in the order of these fields."""

    text: str
    """What it does, such as `start kubelet on control-1`. Remedies with the same text are done once."""
    act: Callable[[Hosts], object] | None = None
    """What to do directly, where Pulumi has no resource for it."""
    refresh: Sequence[str] = ()
    """The URNs of the resources that Pulumi is to read again, and then to create or update."""
    rerun: Sequence[str] = ()
    """The URNs of the steps that Pulumi is to run again."""


@dataclass(frozen=True)
class Difference:
    """One way in which something differs from what the stack declares."""

    kind: str
    """A word for programs that read the JSON, such as `file`."""
    subject: str
    """The node, security group or record that differs."""
    text: str
    remedy: Remedy | None = None
    """It is None if the difference is not Rackwright's to undo."""


@dataclass(frozen=True)
class Unchecked:
    """A comparison that could not be made."""

    kind: str
    subject: str
    reason: str


Result = Difference | Unchecked
