"""The shell scripts of the `rackwright` package, which hosts run on themselves."""

from functools import cache
from pathlib import Path

# Importing that package would load Pulumi, which takes seconds.
_FOLDER = Path(__file__).parent.with_name("rackwright")

HOST_LIBRARY = ("remote/scripts/host.sh", "scripts/packages.sh", "scripts/sources.sh")
"""What a script needs to write files and install packages, as it can in a `Step`."""


@cache
def script(path: str) -> str:
    return (_FOLDER / path).read_text(encoding="utf-8")
