"""The operating systems that the lab's hosts can boot."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class System:
    """A release of Debian."""

    version: str
    suite: str


DEBIAN_12 = System("12", "bookworm")
DEBIAN_13 = System("13", "trixie")
SYSTEMS = {system.version: system for system in (DEBIAN_12, DEBIAN_13)}


def of_image(name: str) -> System:
    """Return the system that an image boots: Debian 13 if its name says so, and otherwise Debian 12."""
    return DEBIAN_13 if re.search(r"debian[\W_]*13(?!\d)|trixie", name, re.IGNORECASE) else DEBIAN_12
