"""The `force` setting, which overrides individual guards for individual nodes."""

from collections.abc import Mapping, Sequence
from typing import Literal

import pulumi

from rackwright.clouds.base import Cloud
from rackwright.config.types import Keyed, Many, NodeName, Word
from rackwright.state.previous import keep, previous_state
from rackwright_controller.guards import FORCE_RECORD, RISKS, Guard
from rackwright_controller.step import FORCE_VARIABLE, names_forced_by_environment

GuardName = Literal[
    "volumes",
    "unmanaged-pods",
    "capacity",
    "drain",
    "max-unavailable",
    "quorum",
    "unreachable",
    "snapshot",
    "overwrite",
]
Force = Keyed[NodeName, Many[Word[GuardName]]]


def declare_force(
    cloud: Cloud, name: str, parent: pulumi.Resource, force: Mapping[str, Sequence[str]]
) -> None:
    """Warn about each forced guard, store the setting in the state, and hand it to the steps of this run."""
    pairs = [(node, guard) for node, guards in force.items() for guard in guards]
    for node, guard in pairs:
        pulumi.log.warn(
            f"The guard {guard} is forced for {node}: if the node goes, {RISKS[Guard(guard)]}. "
            "Take it out of force when that is done.",
            parent,
        )
    if names := names_forced_by_environment():
        pulumi.log.warn(
            f"{FORCE_VARIABLE} switches every guard off for {', '.join(names)}. "
            "The setting force switches off only those that it names.",
            parent,
        )
    record = f"{cloud.name}-{name}{FORCE_RECORD}"
    if pairs or previous_state().record(record) is not None:
        keep(record, {node: list(guards) for node, guards in force.items()}, parent)
    cloud.login.handover.add({f"{name}.force": "".join(f"{node} {guard}\n" for node, guard in pairs)})
