"""Declares a server's Cinder data volumes, and the script that mounts them."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from pulumi import Input, Resource, ResourceOptions
from pulumi_openstack import blockstorage, compute

from rackwright.clouds.openstack.kept_volumes import VOLUME, find_kept
from rackwright.clouds.openstack.lookup import choices
from rackwright.clouds.openstack.project import Project
from rackwright.clouds.openstack.server_checks import check_volume_type
from rackwright.config import report
from rackwright.model.node_plan import NodePlan, Volume
from rackwright.model.outputs import derive
from rackwright.remote import OnDeleteStep, Script, staged
from rackwright.remote.meaning import QUIET
from rackwright.remote.script import Value
from rackwright.state.previous import previous_state


def lasting_paths(volumes: Mapping[str, Volume]) -> list[str]:
    """Return the mount points below which all data outlives the node."""
    kept = [each.mount for each in volumes.values() if each.mount and not each.delete_with_node]
    deleted = [PurePosixPath(each.mount) for each in volumes.values() if each.mount and each.delete_with_node]
    return [mount for mount in kept if not any(each.is_relative_to(mount) for each in deleted)]


def _zone_of_new(project: Project, node: NodePlan, wanted: Volume, path: str) -> str | None:
    """Return the zone for a new volume: the one that is asked for, or else its node's if Cinder has that."""
    if not (wanted.zone or node.settings.zone):
        return None
    zones = project.catalog.volume_zones
    if wanted.zone and zones and wanted.zone not in zones:
        report(
            f"{path}.zone",
            f"Cinder has no zone {wanted.zone!r}. Leave it out, or name one of: {choices(zones)}",
        )
    return wanted.zone or (node.settings.zone if node.settings.zone in zones else None)


def attach_volumes(
    project: Project, parent: Resource, server_name: str, server_id: Input[str], node: NodePlan
) -> tuple[list[Resource], Script]:
    """Declare and attach a node's data volumes. Return the attachments, and the script that mounts them.

    If a removed node of the same name left a volume in Cinder, that volume is imported and attached again.
    """
    attachments: list[Resource] = []
    mounted: dict[str, tuple[Input[str], int]] = {}
    new: list[Input[str]] = []
    for name, wanted in node.settings.volumes.items():
        resource_name, path = f"{server_name}:volume:{name}", f"{node.path}.volumes.{name}"
        kept_id = find_kept(project, resource_name, f"{server_name}-{name}", wanted, path)
        is_new = not kept_id and not previous_state().has(VOLUME, resource_name)
        zone = _zone_of_new(project, node, wanted, path) if is_new else wanted.zone
        volume = blockstorage.Volume(
            resource_name,
            name=f"{server_name}-{name}",
            description=project.description,
            size=wanted.size_gb,
            volume_type=wanted.type,
            availability_zone=zone,
            enable_online_resize=True,
            metadata={"tags": ",".join(project.tags())[:255]},  # Cinder has no tags
            # Changing the zone or the type could replace the volume, so both changes are ignored.
            opts=project.options(
                parent,
                import_=kept_id,
                retain_on_delete=not wanted.delete_with_node,
                ignore_changes=["availabilityZone", "volumeType"],
            ),
        )
        if is_new:
            check_volume_type(project, wanted.type, path)
            new.append(volume.id)
        kept = "" if wanted.delete_with_node else f"{server_name}-{name}"
        script = Script.packaged("clouds/openstack/scripts/kept-volume.sh", NAME=kept, ID=volume.id)
        OnDeleteStep(
            f"{server_name}:volume:{name}:notice",
            server_name,
            [],
            script,
            meaning=QUIET,
            opts=ResourceOptions(parent=parent),
        )
        attachments.append(
            compute.VolumeAttach(
                f"{server_name}:attachment:{name}",
                instance_id=server_id,
                volume_id=volume.id,
                opts=project.options(parent, delete_before_replace=True),
            )
        )
        if wanted.mount:
            mounted[wanted.mount] = volume.id, wanted.size_gb
    mounts = sorted(mounted)
    triggers = staged.previous_outputs(f"{server_name}:prepare").get("triggers", [])
    is_prepared: Value = False
    if mounts and triggers:
        # A step's first trigger is the id of the machine that it ran on.
        is_prepared = derive(server_id, lambda known: known == triggers[0])
    return attachments, Script.packaged(
        "clouds/openstack/scripts/volumes.sh",
        settings={mount: list(mounted[mount]) for mount in mounts},
        MOUNTS=mounts,
        VOLUME_IDS=[mounted[mount][0] for mount in mounts],
        NEW_IDS=new,
        IS_PREPARED=is_prepared,
    )
