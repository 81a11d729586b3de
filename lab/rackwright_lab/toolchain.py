"""Provides Pulumi and its plugins: the official ones where they are installed, otherwise the lab's own."""

import os
import re
import shlex
import shutil
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from rackwright_lab.build import conda, golang
from rackwright_lab.build.cache import Artifact
from rackwright_lab.paths import RUN
from rackwright_lab.process import run
from rackwright_lab.progress import say

BIN = RUN / "bin"
PULUMI_HOME = RUN / "pulumi"
_STAND_INS = (
    "cloudflare",
    "command",
    "tls",
    *(["equinix-metal"] if find_spec("pulumi_equinix_metal") else []),
)


def _version_numbers(text: str) -> list[int]:
    """Return the major, minor and patch numbers of a version."""
    return [int(number) for number in re.findall(r"\d+", text)[:3]]


def official_cli() -> Path | None:
    """Return the installed Pulumi CLI, or None if there is none or it is too old."""
    found = shutil.which("pulumi") or shutil.which("pulumi", path=Path.home() / ".pulumi/bin")
    quiet = {**os.environ, "PULUMI_SKIP_UPDATE_CHECK": "true"}
    if found and _version_numbers(run(found, "version", env=quiet)) >= _version_numbers(
        golang.PULUMI_VERSION
    ):
        return Path(found)
    return None


def _plugin_path(home: Path, name: str) -> Path:
    return home / f"plugins/resource-{name}-v{version(f'pulumi-{name}')}/pulumi-resource-{name}"


def official_plugin(name: str) -> Path | None:
    """Return the path of the official resource plugin, or None if it is not installed."""
    installed = _plugin_path(Path(os.environ.get("PULUMI_HOME", Path.home() / ".pulumi")), name)
    found = shutil.which(installed.name) or shutil.which(installed)
    return Path(found) if found else None


def stand_in(name: str, file: Path) -> None:
    """Write a program that Pulumi can start as the plugin `name`."""
    module = f"rackwright_lab.plugins.{name.replace('-', '_')}"
    file.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m {module} "$@"\n')
    file.chmod(0o755)


def to_build() -> list[Artifact]:
    """Return the Pulumi programs that the lab has to compile because they are not installed."""
    return [
        *([] if official_cli() else [golang.pulumi_cli]),
        *([] if official_plugin("openstack") else [golang.openstack_plugin]),
    ]


def install() -> None:
    """Put kubectl, Helm, Pulumi and the plugins into the lab's folder, and report which are official."""
    BIN.mkdir()
    (BIN / "kubectl").symlink_to(conda.kubernetes.path / "bin/kubectl")
    (BIN / "helm").symlink_to(conda.helm.path / "bin/helm")  # It works once a stack has asked for add-ons.
    cli = official_cli()
    (BIN / "pulumi").symlink_to(cli or golang.pulumi_cli.path / "pulumi")
    say(f"pulumi: {f'official, {cli}' if cli else f'{golang.PULUMI_VERSION}, built from source'}")
    for name in "openstack", *_STAND_INS:
        file = _plugin_path(PULUMI_HOME, name)
        file.parent.mkdir(parents=True)
        if official := official_plugin(name):
            file.symlink_to(official)
            say(f"{name} plugin: official, {official}")
        elif name in _STAND_INS:
            stand_in(name, file)
            say(f"{name} plugin: the lab's stand-in")
        else:
            file.symlink_to(golang.openstack_plugin.path / file.name)
            say(f"{name} plugin: built from the Terraform provider and Pulumi's bridge")
