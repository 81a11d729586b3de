"""The settings that a cluster's nodes add to those of a machine: labels, scheduling and custom steps."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

from pulumi import Input, Output
from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from rackwright.config import Model
from rackwright.config.types import (
    DOMAIN,
    Deferred,
    Document,
    Keyed,
    KeyedText,
    Many,
    Name,
    Text,
    Word,
    matching,
    with_empty_text,
)
from rackwright.model.node_plan import GroupArgs, GroupSettings, refuse_repeats
from rackwright.remote import Script
from rackwright.remote.script import VARIABLE

_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"
_ALPHABET = "Use up to 63 letters, digits and inner -_."
LabelKey = Annotated[Text, matching(rf"({DOMAIN}/)?{_WORD}", f"{_ALPHABET}, after an optional domain/")]
LabelValue = Annotated[Text, matching(rf"({_WORD})?", _ALPHABET)]
Variable = Annotated[Text, matching(VARIABLE, "Use letters, digits and underscores, as in a shell variable")]


class Taint(Model):
    """A Kubernetes node taint. It can also be written as the string `key=value:Effect`."""

    key: LabelKey
    """The key of the taint, such as `dedicated` or `example.org/gpu`."""
    value: LabelValue = ""
    """The value of the taint. The default is an empty value."""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
    """What happens to pods that do not tolerate the taint.

    `NoSchedule` keeps new pods off the node, `PreferNoSchedule` tries to, and `NoExecute` also evicts running
    pods.
    """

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
    """A bash script of your own that runs as root on each node, as an item of `before_join`.

    It runs with `set -euo pipefail`, and can call the same shell functions as the script of a `Step`. It runs
    again when the script, its values or its secrets change, and on each replacement machine.
    """

    name: Name
    """The name of the step, which must be unique in its list.

    It becomes part of the names of the step's resource and log file.
    """
    script: Document
    """The bash script. It runs as root, with `set -euo pipefail`."""
    values: KeyedText[Variable, Deferred[Text]] = Field(default_factory=dict)
    """Environment variables for the script, by name."""
    secrets: KeyedText[Variable, Deferred[Text]] = Field(default_factory=dict)
    """Secret environment variables for the script, by name.

    Their values are masked in everything that the step prints.
    """

    def to_script(self) -> Script:
        """Return the step as a `Script`, with its `secrets` marked as Pulumi secrets."""
        return Script(self.script, self.values | {name: Output.secret(v) for name, v in self.secrets.items()})


def _distinct(steps: tuple[CustomStep, ...]) -> tuple[CustomStep, ...]:
    refuse_repeats([step.name for step in steps])
    return steps


Steps = Annotated[Many[CustomStep], AfterValidator(_distinct)]


_ALL = "*"
_Availability = Annotated[
    Keyed[Annotated[Text, AfterValidator(str.lower)], Word[Literal["active", "pause", "drain"]]],
    BeforeValidator(lambda value: value if isinstance(value, Mapping) else {_ALL: value}),
]


class MemberSettings(GroupSettings):
    """The settings of a group whose nodes are members of a cluster."""

    labels: Annotated[dict[LabelKey, Deferred[LabelValue]], BeforeValidator(with_empty_text)] = Field(
        default_factory=dict
    )
    """The Kubernetes or Docker labels to set on each node. Labels that others have set are kept."""
    taints: Many[Taint] = ()
    """The Kubernetes taints to set on each node, each of which can be written as `key=value:Effect`.

    Taints that others have set are kept. A swarm has `availability` instead.
    """
    availability: _Availability = Field(default_factory=dict)
    """The availability of the nodes in a swarm, as one value for all nodes or as a mapping by node name.

    The default is `active`, except that managers are drained unless `run_workloads` is set.
    """
    before_join: Steps = ()
    """Your own bash steps, which run in order, as root, on each node before it joins the cluster.

    A step runs again when you change it.
    """

    def unknown_nodes(self, nodes: Iterable[str]) -> list[str]:
        """Return the names in `availability` that are not among `nodes`."""
        return sorted(self.availability.keys() - {_ALL, *nodes})

    def availability_of(self, node: str) -> str | None:
        """Return the availability that the settings give a node, or None if they give it none."""
        return self.availability.get(node) or self.availability.get(_ALL)

    @field_validator("taints")
    @classmethod
    def _distinct_taints(cls, taints: tuple[Taint, ...]) -> tuple[Taint, ...]:
        refuse_repeats([f"{taint.key}:{taint.effect}" for taint in taints])
        return taints


class MemberArgs(GroupArgs, total=False):
    """The fields of `MemberSettings`, typed as keyword arguments of a component."""

    labels: Mapping[str, Input[str]]
    taints: Sequence[str | Taint | Mapping[str, str]]
    availability: str | Mapping[str, str]
    before_join: Sequence[CustomStep | Mapping[str, Any]]
