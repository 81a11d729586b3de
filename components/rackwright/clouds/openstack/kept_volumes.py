"""Finds the data volume that a removed node, or a destroyed stack, has left in Cinder."""

import pulumi

from rackwright.clouds.openstack.api import Record
from rackwright.clouds.openstack.project import Project
from rackwright.config import refuse
from rackwright.model.node_plan import Volume
from rackwright.state.previous import previous_state

VOLUME = "openstack:blockstorage/volume:Volume"


def _unmanaged(project: Project, resource_name: str, name: str) -> list[Record]:
    """Return the volumes with this name that this cloud created, but that are not in the stack's state."""
    found = [
        each
        for each in project.api.find("block_storage", "volumes/detail", {})
        if (each["name"], each["description"]) == (name, project.description) and each["status"] != "deleting"
    ]
    own = previous_state().outputs(VOLUME, resource_name).get("id")
    others = [each for each in found if each["id"] != own]
    # Two nodes' volumes can have the same name: volume c of node a-b, and volume b-c of node a.
    managed = project.stored_ids(VOLUME) if others else set()
    return [each for each in others if each["id"] not in managed]


def find_kept(project: Project, resource_name: str, name: str, wanted: Volume, path: str) -> str | None:
    """Return the id of the kept volume to attach in place of a new one, or None if there is none.

    `name` is the volume's name in Cinder. If Cinder cannot be queried, the run is refused.
    """
    kept = _unmanaged(project, resource_name, name)
    ids = ", ".join(sorted(each["id"] for each in kept))
    if previous_state().has(VOLUME, resource_name):
        if kept:
            pulumi.log.warn(
                f"{path}: beside the attached volume, OpenStack has another named {name} ({ids}), which may "
                "hold this node's earlier data. Copy what you need from it, and then rename or delete it."
            )
        return None
    if not kept:
        return None
    if len(kept) > 1:
        refuse(
            path,
            f"{len(kept)} kept volumes are named {name}: {ids}. In OpenStack, rename or delete all but the "
            "one that this node is to get",
        )
    volume = kept[0]
    if volume["status"] != "available":
        refuse(
            path,
            f"the volume {name} ({ids}) exists, but is {volume['status']}. If another stack has the same "
            "name, give this one another. Otherwise make the volume available, or rename it to get a new one",
        )
    if volume["size"] > wanted.size_gb:
        refuse(
            f"{path}.size_gb",
            f"got {wanted.size_gb}, but the kept volume {name} ({ids}) has {volume['size']} GB and cannot "
            "shrink. Give that size, or rename the volume in OpenStack to get a new one",
        )
    pulumi.log.info(f"{path}: the kept volume {name} ({ids}) is attached again, with its data.")
    return str(volume["id"])
