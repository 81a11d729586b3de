"""Installing from PyPI."""

import os
import sys
from pathlib import Path

from rackwright_lab.paths import CACHE
from rackwright_lab.process import run


def uv(*arguments: str | Path) -> None:
    settings = dict(os.environ)
    if "PIP_INDEX_URL" in settings:
        settings.setdefault("UV_DEFAULT_INDEX", settings["PIP_INDEX_URL"])
    run(sys.executable, "-m", "uv", "--cache-dir", CACHE / "downloads/uv", *arguments, env=settings)
