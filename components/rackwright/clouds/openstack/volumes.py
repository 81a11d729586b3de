"""A machine's data volumes."""

from collections.abc import Mapping

from pulumi import Input, Resource, ResourceOptions
from pulumi_openstack import blockstorage, compute

from rackwright.clouds.openstack.project import Project
from rackwright.node_plan import Volume
from rackwright.remote import Farewell, Script


def attach_volumes(
    project: Project, parent: Resource, server_name: str, server_id: Input[str], volumes: Mapping[str, Volume]
) -> tuple[list[Resource], Script]:
    """Returns the attachments, and the script that mounts them."""
    attachments: list[Resource] = []
    mounted: dict[str, tuple[Input[str], int]] = {}
    for name, wanted in volumes.items():
        volume = blockstorage.Volume(
            f"{server_name}:volume:{name}",
            name=f"{server_name}-{name}",
            description=project.description,
            size=wanted.size_gb,
            volume_type=wanted.type,
            availability_zone=wanted.zone,
            enable_online_resize=True,
            metadata={"tags": ",".join(project.tags())[:255]},  # Cinder has no tags
            # A change of these two could replace the volume.
            opts=project.options(
                parent,
                retain_on_delete=not wanted.delete_with_node,
                ignore_changes=["availabilityZone", "volumeType"],
            ),
        )
        kept = "" if wanted.delete_with_node else f"{server_name}-{name}"
        script = Script.packaged("clouds/openstack/kept-volume.sh", NAME=kept, ID=volume.id)
        Farewell(
            f"{server_name}:volume:{name}:notice",
            server_name,
            [],
            script,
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
    return attachments, Script.packaged(
        "clouds/openstack/volumes.sh",
        settings={mount: list(mounted[mount]) for mount in mounts},
        MOUNTS=mounts,
        VOLUME_IDS=[mounted[mount][0] for mount in mounts],
    )
