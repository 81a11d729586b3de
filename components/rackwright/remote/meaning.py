"""What a step means to an operator, and how that gets from a program to `rackwright review`.

A step that the program declares logs its meaning during the review's preview. A step that the program has
dropped cannot, so a step that runs on deletion also stores its meaning in its inputs.
"""

import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self, get_args

import pulumi

from rackwright.model.outputs import now_or_later

REVIEW_VARIABLE = "RACKWRIGHT_REVIEW"
"""The environment variable that makes steps log their meanings."""
LOG_PREFIX = "rackwright-meaning "
RISKS_PREFIX = "rackwright-risks "
STORED_VARIABLE = "RACKWRIGHT_MEANING"
"""The variable in the `environment` of a step that runs on deletion, which holds its meaning as JSON."""

Event = Literal["create", "again", "replace", "delete"]


@dataclass(frozen=True)
class Meaning:
    """What `rackwright review` says about a step. Pass it to the step as `meaning`.

        Meaning("shop", create="loads the database {}", again="reloads {}", destructive=["again"])

    A sentence is plain text, in which `{}` is the placeholder for the subject. Steps of one component with
    the same sentence share a line that lists their subjects. An empty sentence leaves the change out, so
    `Meaning()` says nothing. Editing a meaning never runs a step.

    - `subject`: What the step acts on, such as a node. It must be a plain `str`, and is not kept secret.
    - `create`: The sentence for a step that is created.
    - `again`: The sentence for a step that is updated or replaced, which is how a step runs again.
    - `replace`: The sentence for a step that is replaced, if that differs from `again`.
    - `delete`: The sentence for a step that is deleted. Only an `OnDeleteStep` or a `Cleanup` uses it.
    - `destructive`: The names of the sentences that describe a destructive change, such as `["delete"]`.
    - `risky`: The names of the sentences that describe a change which destroys nothing, but which opens a
      port to everyone, takes access away or restarts something that users depend on.
    - `is_machine`: Whether the step creates, replaces or deletes a whole machine. Other changes with the same
      subject follow from that, and are left out.
    - `is_departure`: Whether the step takes a node out of service. It is listed first, and is not left out
      when the node's machine goes too.
    - `is_shared`: Whether several steps have this meaning, and `delete` applies only when all of them go.
    """

    subject: str = ""
    _: KW_ONLY
    create: str = ""
    again: str = ""
    replace: str | None = None
    delete: str = ""
    destructive: Sequence[Event] = ()
    risky: Sequence[Event] = ()
    is_machine: bool = False
    is_departure: bool = False
    is_shared: bool = False

    def __post_init__(self) -> None:
        texts = self.subject, self.create, self.again, self.delete
        if not all(isinstance(text, str) for text in texts) or not isinstance(self.replace, str | None):
            raise TypeError("The subject and the sentences of a Meaning must be plain strings, not Outputs")
        for name in "destructive", "risky":
            if not set(getattr(self, name)) <= set(get_args(Event)):
                raise ValueError(f"{name} takes a list of these names: {', '.join(get_args(Event))}")
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def about(self, subject: str) -> Self:
        """Return the same meaning with another subject."""
        return dataclasses.replace(self, subject=subject)


QUIET = Meaning()
"""The meaning of a step that a review leaves out."""


def runs(sentence: str, subject: str = "") -> Meaning:
    """Return the meaning of a harmless step that does the same each time it runs."""
    return Meaning(subject, create=sentence, again=sentence)


def destroys(sentence: str, subject: str = "", **flags: Any) -> Meaning:
    """Return the meaning of a step whose deletion is destructive, and which otherwise says nothing."""
    return Meaning(subject, delete=sentence, destructive=["delete"], **flags)


def _fields(meaning: Meaning) -> dict[str, Any]:
    """Return the fields that differ from their defaults."""
    return {name: value for name, value in vars(meaning).items() if value != getattr(QUIET, name)}


def is_review() -> bool:
    """Return whether this run is the preview of `rackwright review`."""
    return bool(os.environ.get(REVIEW_VARIABLE))


def announce(kind: str, name: str, meaning: Meaning | None) -> None:
    """Log a step's meaning if this run is the preview of a review. `kind` is the step's type token."""
    if meaning is not None and is_review():
        pulumi.log.info(LOG_PREFIX + json.dumps({"type": kind, "name": name, "meaning": _fields(meaning)}))


@dataclass(frozen=True)
class Risk:
    """One risky thing that a resource does in this run, which the program tells from the old state."""

    sentence: str
    """What happens, with `{}` as the placeholder for `subject`. With "", this only names `settings`."""
    subject: str = ""
    settings: Sequence[str] = ()
    """The names of the settings that cause it."""


def announce_risks(
    kind: str, name: str, values: pulumi.Input[Any], find: Callable[[Any], Iterable[Risk]]
) -> None:
    """Log the risks that `find` sees in `values` once they are known, if this run is a review."""

    def log(known: Any) -> None:
        risks = [dataclasses.asdict(each) for each in find(known)]
        pulumi.log.info(RISKS_PREFIX + json.dumps({"type": kind, "name": name, "risks": risks}))

    if is_review():
        now_or_later(values, log)


def stored_environment(meaning: Meaning | None) -> dict[str, str] | None:
    """Return the `environment` that stores a meaning, or None if it says nothing about deletion."""
    if meaning is None or not meaning.delete:
        return None
    return {STORED_VARIABLE: json.dumps(_fields(meaning))}
