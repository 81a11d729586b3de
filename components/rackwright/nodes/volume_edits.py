"""Refuses edits of a node's data volumes that would delete data, or hide it from what uses it."""

from collections.abc import Mapping, Sequence
from typing import Any

from rackwright.config import refuse
from rackwright.model.node_plan import NodePlan
from rackwright.state.migrations import mounts_of_0_2
from rackwright_controller.guards import Guard
from rackwright_controller.step import FORCE_VARIABLE, names_forced_by_environment


def volume_records(node: NodePlan) -> dict[str, dict[str, Any]]:
    """Return what a node's record holds about each of its volumes, for the next run to compare with."""
    return {
        name: {"size_gb": each.size_gb, "deleted": each.delete_with_node, "mount": each.mount or ""}
        for name, each in node.settings.volumes.items()
    }


def _mounts(record: Mapping[str, Any]) -> dict[str, str]:
    """Return the mount point of each volume in a node's record. It is empty if unmounted or unknown."""
    volumes = record.get("volumes", {})
    if all("mount" in each for each in volumes.values()):
        return {name: each["mount"] for name, each in volumes.items()}
    return mounts_of_0_2(f"{record['cloud']}-{record['name']}", volumes)


def refuse_unsafe_edits(
    node: NodePlan, record: Mapping[str, Any], force: Mapping[str, Sequence[str]] | None
) -> None:
    """Refuse to shrink, remove or remount a volume that is in a node's record.

    A preview cannot see what uses a volume, so every volume counts as in use. Forcing the `volumes` guard
    allows everything but shrinking. `force` is the control plane's setting, or None for a node outside a
    cluster, which only the environment variable can force.
    """
    is_forced = node.name in names_forced_by_environment()
    if force is None:
        how_to_force = f"set {FORCE_VARIABLE}={node.name}"
    else:
        is_forced |= Guard.VOLUMES in force.get(node.name, ())
        how_to_force = f"give the control plane force: {{{node.name}: [{Guard.VOLUMES}]}}"
    if_unused = f"Put it back. If nothing uses it any more, {how_to_force}"

    for name, mount in _mounts(record).items():
        previous, wanted = record["volumes"][name], node.settings.volumes.get(name)
        path = f"{node.path}.volumes.{name}"
        if wanted and wanted.size_gb < previous["size_gb"]:
            refuse(
                f"{path}.size_gb",
                f"got {wanted.size_gb}, but it has {previous['size_gb']:.0f} GB and cannot shrink. "
                "Put it back. For a smaller one, add a volume with another name",
            )
        if is_forced:
            continue
        if not wanted and previous["deleted"]:
            refuse(
                path,
                f"without it, the data on this volume of {node.name} is deleted. To keep it, first run "
                f"pulumi up with delete_with_node off. To go on regardless, {how_to_force}",
            )
        if not wanted:
            refuse(
                path,
                f"without it, this volume is detached from {node.name}, and whatever uses it no longer "
                f"finds its data. A volume with another name is a new, empty one. {if_unused}",
            )
        if mount and wanted.mount != mount:
            refuse(
                f"{path}.mount",
                f"it is mounted at {mount} on {node.name}. Whatever uses that folder would find it empty, "
                f"and write to the machine's own disk. {if_unused}",
            )
