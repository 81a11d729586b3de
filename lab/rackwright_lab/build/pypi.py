"""Installing from PyPI."""

import os
import sys
from pathlib import Path

from rackwright_lab.paths import CACHE
from rackwright_lab.process import run


def uv(*arguments: str | Path) -> None:
    """Run uv with the lab's download cache, and with pip's index if PIP_INDEX_URL is set."""
    settings = dict(os.environ)
    if "PIP_INDEX_URL" in settings:
        settings.setdefault("UV_DEFAULT_INDEX", settings["PIP_INDEX_URL"])
    run(sys.executable, "-m", "uv", "--cache-dir", CACHE / "downloads/uv", *arguments, env=settings)
