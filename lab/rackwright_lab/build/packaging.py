"""Laying out a Debian package, for dpkg-deb to build."""

import shutil
from pathlib import Path


def package(trees: Path, name: str, version: str, files: dict[str, Path], depends: str = "") -> None:
    control = trees / name / "DEBIAN/control"
    control.parent.mkdir(parents=True)
    fields = {
        "Package": name,
        "Version": version,
        "Architecture": "amd64",
        "Maintainer": "Rackwright lab",
        "Depends": depends,
        "Description": f"{name}, packaged for the lab",
    }
    control.write_text("".join(f"{key}: {value}\n" for key, value in fields.items() if value))
    for place, source in files.items():
        (trees / name / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, trees / name / place)
