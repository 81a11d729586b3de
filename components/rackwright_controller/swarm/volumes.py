"""Pure functions that work out which volumes hold data that only one swarm node has."""

import re
from collections.abc import Sequence

from rackwright_controller.errors import Failure
from rackwright_controller.guards import LocalVolume
from rackwright_controller.swarm.views import Json, Node, Task, Volume


def _is_scratch(name: str) -> bool:
    """Whether a volume is anonymous, and so counts as scratch space."""
    return not name or re.fullmatch("[0-9a-f]{64}", name) is not None


def listed_by_node(volumes: Sequence[Volume]) -> list[LocalVolume]:
    """Return those of a node's volumes that are named and are on its own disks.

    A volume of the `local` driver that has options mounts something else, and is left out.
    """
    return [
        LocalVolume(each.name, each.mountpoint)
        for each in volumes
        if each.driver == "local" and not each.options and not _is_scratch(each.name)
    ]


def _is_local(mount: Json) -> bool:
    driver = (mount.get("VolumeOptions") or {}).get("DriverConfig") or {}
    is_own_disk = (driver.get("Name") or "local") == "local" and not driver.get("Options")
    return mount.get("Type") == "volume" and is_own_disk and not _is_scratch(mount.get("Source", ""))


def remembered_by_swarm(node: Node, tasks: Sequence[Task], attachments: Sequence[Task]) -> list[LocalVolume]:
    """Return the local volumes that a dead node's tasks have mounted, whatever state the tasks are in.

    The swarm does not know what standalone containers mount, so this fails if `attachments` shows one on the
    node.
    """
    if standalone := [task for task in attachments if task.node_id == node.id]:
        addresses = " ".join(address for task in standalone for address in task.addresses)
        raise Failure(f"the swarm does not know the volumes of the containers at {addresses} on {node.name}")
    mounts = [
        mount for task in tasks if task.node_id == node.id for mount in task.container.get("Mounts") or []
    ]
    return [
        LocalVolume(name, None) for name in sorted({each["Source"] for each in mounts if _is_local(each)})
    ]
