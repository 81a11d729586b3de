"""Reads the handover folder, in which the running Pulumi program leaves files for the steps of its run.

A step that was dropped from the program knows only what it stored, so it learns the current keys, addresses
and settings here. Nothing may be concluded from a missing file: there are no files in a destroy, nor when the
step has another TMPDIR than the program.
"""

import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


def handover_folder(key: str) -> Path:
    return Path(os.environ.get("TMPDIR") or "/tmp") / f"rackwright-{os.getuid()}-{key}"


def is_private(folder: Path) -> bool:
    """Whether the path is a real folder, not a link, that this user owns and nobody else can access."""
    found = folder.lstat()
    return found.st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700


@dataclass(frozen=True)
class Handover:
    """The contents of a handover folder by file name, and the folder's id."""

    files: Mapping[str, str]
    key: str = ""

    @classmethod
    def read(cls, key: str) -> "Handover":
        """Read the folder with this id. One that is missing or is not private counts as empty."""
        folder = handover_folder(key)
        if not key or not folder.exists() or not is_private(folder):
            return cls({}, key)
        # A name that starts with a dot is still being written.
        return cls({file.name: file.read_text(encoding="utf-8") for file in folder.glob("[!.]*")}, key)

    def ending_in(self, suffix: str) -> dict[str, str]:
        """Return the contents of the files with this suffix, in the order of their names."""
        return {name: text for name, text in sorted(self.files.items()) if name.endswith(suffix)}

    def nodes(self, group: str) -> list[str] | None:
        """Return the nodes that the program declares in a group, or None if it has not handed them over."""
        text = self.files.get(f"{group}.nodes")
        return None if text is None else text.split()

    def max_unavailable(self, group: str) -> int | None:
        """Return the group's current `max_unavailable`, or None if the program has not handed it over."""
        text = self.files.get(f"{group}.limit")
        return None if text is None else int(text)

    def is_restoring(self, group: str) -> bool:
        """Whether this run replaces the group's nodes in order to restore a snapshot."""
        return bool(self.files.get(f"{group}.restoring"))

    def is_off(self, machine_id: str) -> bool:
        """Whether the cloud has said that a machine which this run deletes is switched off or gone."""
        return any(machine_id in text.split() for text in self.ending_in(".off").values())

    def forced(self, node: str) -> set[str]:
        """Return the names of the guards that the `force` setting lists for a node."""
        lines = [line.split() for text in self.ending_in(".force").values() for line in text.splitlines()]
        return {guard for name, guard in lines if name == node}
