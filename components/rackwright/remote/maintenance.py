"""The shell libraries that distributions use to work on running nodes."""

from rackwright.remote.script import source
from rackwright.remote.site import PACKAGES, SOURCES


def host_library() -> str:
    """Return the shell code that writes files and installs packages, to pass to the function `with_library`.

    It inspects the machine that it is loaded on, so it must be loaded on the host, and not locally.
    """
    return "".join(map(source, ("remote/scripts/host.sh", PACKAGES, SOURCES)))
