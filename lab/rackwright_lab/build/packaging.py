"""Laying out Debian packages, and publishing them in signed apt repositories."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from rackwright_lab.build import debian
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import FILES


@artifact("signing-key", "making the repositories' key", debian.toolbox, FILES / "signing-key.sh")
def signing_key(target: Path) -> None:
    debian.inside(debian.toolbox.path, FILES / "signing-key.sh", shared=target)


PUBLIC_KEY = signing_key.path / "public.asc"
RECIPE = (signing_key, Path(__file__), FILES / "publish.sh")
"""What every repository depends on."""


def package(
    root: Path, name: str, version: str, files: Mapping[str, Path] | None = None, **fields: str
) -> Path:
    """Lay out a package for the repository at `root`, and return its tree.

    `files` maps each path in the package to the file that is copied there. `fields` go into its control file.
    """
    tree = root / "trees" / f"{name}_{version}"
    control = {
        "Package": name,
        "Version": version,
        "Architecture": "amd64",
        "Maintainer": "Rackwright lab",
        "Description": f"{name}, packaged for the lab",
        **{key.capitalize(): value for key, value in fields.items()},
    }
    write(tree / "DEBIAN/control", "".join(f"{key}: {value}\n" for key, value in control.items()), 0o644)
    for place, source in (files or {}).items():
        copy(source, tree / place)
    return tree


def write(file: Path, text: str, mode: int = 0o755) -> None:
    """Write a file, by default an executable one, and the folders above it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)


def copy(source: Path, file: Path) -> None:
    """Copy a file, and make the folders above the copy."""
    file.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, file)


def publish(root: Path, key: Path, component: str = "", *suites: str) -> None:
    """Build the packages that are laid out for `root`, and sign an index of its folder `pool`.

    Without a component and suites, the repository is a flat one. `key` is where hosts find the public key.
    """
    secret = (signing_key.path / "secret.asc").read_text()
    debian.inside(debian.toolbox.path, FILES / "publish.sh", secret, component, *suites, shared=root)
    copy(PUBLIC_KEY, key)
