"""What the distributions share for work on running nodes."""

from rackwright.remote.script import source
from rackwright.remote.site import PACKAGES, SOURCES

MAINTENANCE = "remote/scripts/maintenance.sh"


def host_library() -> str:
    """For `with_library`. These files look at the machine that reads them, so only a host may."""
    return "".join(map(source, ("remote/scripts/host.sh", PACKAGES, SOURCES)))
