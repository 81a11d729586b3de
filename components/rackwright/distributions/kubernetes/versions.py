"""Kubernetes versions: their format, the default, and the upgrades that are allowed."""

from datetime import date, timedelta
from typing import Annotated

from pydantic import AfterValidator

from rackwright.config import refuse
from rackwright.config.types import Text, matching
from rackwright_controller.kubernetes.versions import OLDEST_MINOR

DEFAULT_VERSION = "1.36.8"
# A preview does not ask the package repository, which only the nodes may reach. These catch a typo.
_NEWEST_POSSIBLE = 38, date(2026, 12, 1)
_SHORTEST_CYCLE = timedelta(days=100)
_MOST_PATCHES = 20


def minor(version: str) -> int:
    """Return a version's minor number, such as 36 for 1.36.8."""
    return int(version.split(".")[1])


def _recent(version: str) -> str:
    if minor(version) < OLDEST_MINOR:
        raise ValueError(f"Use 1.{OLDEST_MINOR} or later, such as {DEFAULT_VERSION}")
    known_minor, known_since = _NEWEST_POSSIBLE
    newest_possible = known_minor + max(date.today() - known_since, timedelta()) // _SHORTEST_CYCLE
    if minor(version) > newest_possible or int(version.split(".")[2]) > _MOST_PATCHES:
        raise ValueError(f"Kubernetes has no such release. Give one that exists, such as {DEFAULT_VERSION}")
    return version


Release = Annotated[
    Text,
    matching(
        r"1\.\d+\.\d+",
        f"Give a full version, such as {DEFAULT_VERSION}",
        lambda v: v.lower().removeprefix("v"),
    ),
]
"""A full version, such as 1.36.8. A leading `v` is dropped."""
Version = Annotated[Release, AfterValidator(_recent)]
"""A version of Kubernetes that is recent enough to be supported."""


def checked_step(path: str, reached: str, wanted: str, way_back: str = "") -> str:
    """Return `wanted`, or refuse it if going there from `reached` is a downgrade or skips a minor release.

    `path` is the setting that the error names. `way_back` is appended to the error for a downgrade.
    """
    if [int(part) for part in wanted.split(".")] < [int(part) for part in reached.split(".")]:
        refuse(
            path,
            f"got {wanted!r}, but the cluster runs {reached}, and Kubernetes cannot be downgraded. "
            f"Put it back{way_back}",
        )
    if minor(wanted) > minor(reached) + 1:
        refuse(
            path,
            f"got {wanted!r}, but the cluster runs {reached}, and an upgrade cannot skip a minor release. "
            f"Go to 1.{minor(reached) + 1} first",
        )
    return wanted
