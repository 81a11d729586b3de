"""Kubespray's releases: the versions of Kubernetes that each has, and the steps allowed between them."""

import re
from collections.abc import Collection

from rackwright.config import refuse

_NEWEST_PATCHES = {"v2.31.0": {33: 11, 34: 7, 35: 4}}
"""For each known release, the minor releases of Kubernetes that it can install, with the last patch."""
_OWN_CHECKSUMS = {"kubelet_checksums", "kubelet_binary_checksum"}
"""The variables with which a user teaches Kubespray another version."""


def newest_version(revision: str) -> str:
    """Return the version of Kubernetes that a known release installs unless it is given one."""
    minor, patch = max(_NEWEST_PATCHES[revision].items())
    return f"1.{minor}.{patch}"


def checked_version(path: str, revision: str, version: str, variables: Collection[str]) -> str:
    """Return `version`, or refuse it if Kubespray's `revision` is known to lack it."""
    if revision not in _NEWEST_PATCHES or _OWN_CHECKSUMS.intersection(variables):
        return version
    newest = _NEWEST_PATCHES[revision]
    _, minor, patch = map(int, version.split("."))
    if patch > newest.get(minor, -1):
        spans = ", ".join(f"1.{each}.0 to 1.{each}.{last}" for each, last in newest.items())
        refuse(
            path, f"got {version!r}, but Kubespray {revision} has only {spans}. Name one, or another revision"
        )
    return version


def _minor(revision: str) -> int | None:
    """Return the minor number of a release's tag or branch, or None for any other revision."""
    found = re.fullmatch(r"v2\.(\d+)\.\d+|release-2\.(\d+)", revision)
    return int(found[1] or found[2]) if found else None


def check_step(path: str, reached: str, wanted: str) -> None:
    """Refuse to go back to an earlier release of Kubespray, or to skip one. A commit id cannot be judged."""
    was, now = _minor(reached), _minor(wanted)
    if was is None or now is None:
        return
    said = f"got {wanted!r}, but the cluster was last run with {reached}"
    if now < was:
        refuse(path, f"{said}, and Kubespray cannot be downgraded. Put it back")
    if now > was + 1:
        refuse(path, f"{said}, and Kubespray cannot skip a release. Go to v2.{was + 1} first")
