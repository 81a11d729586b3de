"""OpenStack's services, in a Python environment of their own."""

import os
import sys
from pathlib import Path

from rackwright_lab.build.cache import artifact
from rackwright_lab.paths import CACHE, PACKAGE
from rackwright_lab.process import run

_REQUIREMENTS = PACKAGE / "build/files/openstack.txt"


@artifact("openstack", "installing OpenStack", _REQUIREMENTS, sys.version)
def environment(target: Path) -> None:
    uv = (sys.executable, "-m", "uv", "--cache-dir", CACHE / "downloads/uv")
    settings = dict(os.environ)
    if "PIP_INDEX_URL" in settings:
        settings.setdefault("UV_DEFAULT_INDEX", settings["PIP_INDEX_URL"])
    run(*uv, "venv", "--python", sys.executable, target, env=settings)
    run(*uv, "pip", "install", "--python", target / "bin/python", "-r", _REQUIREMENTS, env=settings)
