"""Installs OpenStack's services into a Python environment of their own."""

import sys
from pathlib import Path

from rackwright_lab.build.cache import artifact
from rackwright_lab.build.pypi import uv
from rackwright_lab.paths import PACKAGE

_REQUIREMENTS = PACKAGE / "build/files/openstack.txt"


@artifact("openstack", "installing OpenStack", _REQUIREMENTS, sys.version)
def environment(target: Path) -> None:
    uv("venv", "--python", sys.executable, target)
    uv("pip", "install", "--python", target / "bin/python", "-r", _REQUIREMENTS)
