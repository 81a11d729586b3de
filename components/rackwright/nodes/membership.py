"""What the nodes of a cluster have beyond a machine: labels, what they may run, and the user's own steps."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pulumi import Input, Output
from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from rackwright.config import Model
from rackwright.config.types import DOMAIN, Deferred, Document, Many, Name, Text, Word, matching
from rackwright.model.node_plan import GroupArgs, GroupSettings, refuse_repeats
from rackwright.remote import Script
from rackwright.remote.script import VARIABLE

_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"
_ALPHABET = "Use up to 63 letters, digits and inner -_."
LabelKey = Annotated[Text, matching(rf"({DOMAIN}/)?{_WORD}", f"{_ALPHABET}, after an optional domain/")]
LabelValue = Annotated[Text, matching(rf"({_WORD})?", _ALPHABET)]
Variable = Annotated[Text, matching(VARIABLE, "Use letters, digits and underscores, as in a shell variable")]


class Taint(Model):
    key: LabelKey
    value: LabelValue = ""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]

    @classmethod
    def expand(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        if not (found := re.fullmatch(r"([^=:]+)(?:=([^:]*))?:\s*(\w+)\s*", data)):
            raise ValueError("Write it as key=value:NoSchedule")
        return {"key": found[1], "value": found[2], "effect": found[3]}

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}"


class CustomStep(Model):
    """A bash script of the user's. It runs again when it or its values change."""

    name: Name
    script: Document
    values: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    """They become variables."""
    secrets: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    """The same, but masked in all that it prints."""

    def to_script(self) -> Script:
        return Script(self.script, self.values | {name: Output.secret(v) for name, v in self.secrets.items()})


def _distinct(steps: tuple[CustomStep, ...]) -> tuple[CustomStep, ...]:
    refuse_repeats([step.name for step in steps])
    return steps


Steps = Annotated[Many[CustomStep], AfterValidator(_distinct)]


_ALL = "*"
_Availability = Annotated[
    dict[Text, Word[Literal["active", "pause", "drain"]]],
    BeforeValidator(lambda value: value if isinstance(value, Mapping) else {_ALL: value}),
]


class MemberSettings(GroupSettings):
    labels: dict[LabelKey, Deferred[LabelValue]] = Field(default_factory=dict)
    """For each node."""
    taints: Many[Taint] = ()
    """Each can be written as `key=value:Effect`."""
    availability: _Availability = Field(default_factory=dict)
    """One word for all nodes, or a word by node."""
    before_join: Steps = ()
    """Your own steps."""

    def unknown_nodes(self, nodes: Iterable[str]) -> list[str]:
        """Those that `availability` names beside these."""
        return sorted(self.availability.keys() - {_ALL, *nodes})

    def availability_of(self, node: str) -> str | None:
        return self.availability.get(node) or self.availability.get(_ALL)

    @field_validator("labels", mode="before")
    @classmethod
    def _blank_is_empty(cls, labels: Any) -> Any:
        return (
            {k: "" if v is None else v for k, v in labels.items()} if isinstance(labels, Mapping) else labels
        )

    @field_validator("taints")
    @classmethod
    def _distinct_taints(cls, taints: tuple[Taint, ...]) -> tuple[Taint, ...]:
        refuse_repeats([f"{taint.key}:{taint.effect}" for taint in taints])
        return taints


class MemberArgs(GroupArgs, total=False):
    labels: Mapping[str, Input[str]]
    taints: Sequence[str | Taint | Mapping[str, str]]
    availability: str | Mapping[str, str]
    before_join: Sequence[CustomStep | Mapping[str, Any]]
