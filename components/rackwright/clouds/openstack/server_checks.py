"""Refuses a server that Nova or Cinder would refuse, or that could not become a node."""

import base64
import math
import re
from typing import Any

import yaml

from rackwright.clouds.base import Request
from rackwright.clouds.openstack.api import Record
from rackwright.clouds.openstack.lookup import choices
from rackwright.clouds.openstack.project import Project
from rackwright.clouds.openstack.settings import ServerOptions
from rackwright.config import report
from rackwright.model.node_plan import NodePlan
from rackwright.model.outputs import has_outputs, now_or_later
from rackwright.state.previous import previous_state

INSTANCE = "openstack:compute/instance:Instance"
_MOST_USER_DATA = 65535
"""Nova's limit for user data, in bytes of base64."""
_OWN_USER_DATA = 600
"""The fewest bytes that Rackwright's own part of the user data takes."""
_SUPPORTED = re.compile("alma|centos|debian|fedora|rhel|rocky|ubuntu")
_UNSUPPORTED = re.compile(
    r"(?<![a-z])(alpine|arch ?linux|bottlerocket|cirros|flatcar|freebsd|nixos|openbsd"
    r"|opensuse|sles|talos|windows)(?![a-z])"
)
_COREOS = re.compile(r"(?<![a-z])(core ?os|fcos|rhcos|scos)(?![a-z])")


class ServerChecks:
    """The checks of one node's server. A server that runs, and is not to be replaced, passes them all."""

    def __init__(self, project: Project, request: Request, node: NodePlan, options: ServerOptions) -> None:
        self._project, self._request, self._node, self._options = project, request, node, options
        self._name = f"{project.name}-{node.name}"
        self.is_new = node.order.is_pending or not previous_state().has(INSTANCE, self._name)
        """Whether this run creates a server for the node."""
        self._is_too_long = False
        root = options.root_volume
        self._image = None if root and root.source_id else node.settings.image or project.settings.image

    def _report(self, setting: str, message: str) -> None:
        report(f"{self._node.path}.{setting}", message)

    def _is_needed(self) -> bool:
        """Return whether the image and flavor must exist. A server that Nova has needs neither."""
        return self._node.order.is_pending or (
            self.is_new and not self._project.lookup.has_server(self._name)
        )

    def image_id(self, image: str) -> str:
        """Return the id of the image with this name or id. If there is none, return what was given."""
        found = self._project.lookup.image(image)
        if not found and self._is_needed():
            self._project.lookup.report_no_image(image, f"{self._node.path}.image")
        return str(found["id"]) if found else image

    def flavor_id(self, size: str) -> str:
        """Return the id of the flavor with this name or id. If there is none, return what was given."""
        found = self._project.lookup.flavor(size)
        if not found and self._is_needed():
            self._project.lookup.report_no_flavor(size, f"{self._node.path}.size")
        return str(found["id"]) if found else size

    def check(self) -> None:
        """Make the checks that do not depend on how the server boots."""
        if self.is_new:
            self._check_names()
            now_or_later([self._node.settings.size, self._image], self._check_sizes)

    def _check_names(self) -> None:
        catalog, settings, options = self._project.catalog, self._node.settings, self._options
        # An administrator may write zone:host.
        zone = (settings.zone or "").partition(":")[0]
        if zone and catalog.compute_zones and zone not in catalog.compute_zones:
            self._report(
                "zone", f"Nova has no zone {zone!r}. There are: {choices(catalog.compute_zones, zone)}"
            )
        if (key := options.key_name) and catalog.key_pairs is not None and key not in catalog.key_pairs:
            self._report(
                "cloud_options.key_name",
                f"you have no key pair {key!r}. There are: {choices(catalog.key_pairs, key)}",
            )
        if options.root_volume:
            check_volume_type(
                self._project, options.root_volume.type, f"{self._node.path}.cloud_options.root_volume"
            )

    def _check_sizes(self, known: list[Any]) -> None:
        size, image_name = known
        lookup, root, minimum = self._project.lookup, self._options.root_volume, self._request.minimum
        flavor = (size and lookup.flavor(size)) or {}
        image = (image_name and lookup.image(image_name)) or {}
        if minimum and flavor and (flavor["vcpus"] < minimum.vcpus or flavor["ram"] < minimum.ram_mb):
            needed = [f"{minimum.vcpus} CPUs"] if minimum.vcpus > 1 else []
            needed += [f"{minimum.ram_mb} MB of memory"] if minimum.ram_mb else []
            self._report(
                "size",
                f"this node needs {' and '.join(needed)}, which the installer checks, but {size} has "
                f"{flavor['vcpus']} and {flavor['ram']} MB. Name a larger flavor",
            )
        if flavor and flavor["ram"] < (image.get("min_ram") or 0):
            self._report(
                "size",
                f"the image needs {image['min_ram']} MB of memory, but {size} has {flavor['ram']}. "
                "Name a larger flavor",
            )
        disk_gb, needed_gb = flavor.get("disk"), _disk_needed(image)
        if root and root.size_gb < needed_gb:
            self._report(
                "cloud_options.root_volume",
                f"got {root.size_gb} GB, but the image needs {needed_gb} (its min_disk or size). Raise it",
            )
        elif not root and disk_gb == 0:
            self._report(
                "size", f"the flavor {size} has no disk. Add cloud_options.root_volume, with a size in GB"
            )
        elif not root and disk_gb is not None and disk_gb < needed_gb:
            self._report(
                "size",
                f"the image needs a disk of {needed_gb} GB, but {size} has {disk_gb}. Name a larger flavor, "
                "or add cloud_options.root_volume",
            )

    def check_cloud_init(self) -> None:
        """Make the checks of a server that boots with cloud-init, and whose system must install packages."""
        if not self.is_new:
            return
        if self._image is not None:
            now_or_later(self._image, self._check_system)
        # The whole user data is not known in a preview, but the user's part of it usually is.
        if (own := self._node.settings.cloud_init) and not has_outputs(own):
            self.checked_user_data(yaml.safe_dump(own) + " " * _OWN_USER_DATA)

    def _check_system(self, name: str) -> None:
        image = self._project.lookup.image(name) or {}
        words = f"{image.get('name')} {image.get('os_distro')}".lower()
        found = _COREOS.search(words) or (None if _SUPPORTED.search(words) else _UNSUPPORTED.search(words))
        if found and found[0] == "flatcar":
            self._report(
                "image", f"{name} is Flatcar. Set cloud_options.flatcar to true, or name another image"
            )
        elif found:
            self._report(
                "image",
                f"{name} looks like {found[0]}, which lacks cloud-init or a node's packages. "
                "Name an image of Debian, Ubuntu or the CentOS family",
            )

    def checked_user_data(self, text: str) -> str:
        """Return the user data, and refuse it if it is too long for a server that is yet to be created."""
        size = len(base64.b64encode(text.encode()))
        if self.is_new and size > _MOST_USER_DATA and not self._is_too_long:
            self._is_too_long = True
            self._report(
                "cloud_init",
                f"the user data would take {size:,} bytes in base64, and Nova takes {_MOST_USER_DATA:,}. "
                "Write large files with a before_join step instead",
            )
        return text


def _disk_needed(image: Record) -> int:
    """Return the size in GB of the smallest disk that an image can be written to."""
    size = image.get("virtual_size") or image.get("size") or 0
    return max(int(image.get("min_disk") or 0), math.ceil(int(size) / 2**30))


def check_volume_type(project: Project, kind: str | None, path: str) -> None:
    """Refuse the type of a new volume if Cinder does not have it."""
    known = project.catalog.volume_types if kind else []
    if kind and known and not any(kind in (each["name"], each["id"]) for each in known):
        report(
            f"{path}.type",
            f"Cinder has no type {kind!r}. There are: {choices((each['name'] for each in known), kind)}",
        )
