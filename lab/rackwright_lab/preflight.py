"""Checks that this machine can run the lab, before any work starts."""

import os
import platform
import shutil
from pathlib import Path

from rackwright_lab.errors import LabError

PROGRAMS = {
    "ip": "iproute2",
    "losetup": "util-linux",
    "nsenter": "util-linux",
    "unshare": "util-linux",
    "ssh": "openssh-client",
    "gpgv": "gpgv",
    "perl": "perl",
    "wget": "wget",
}
"""The programs that the lab needs, each with the package that provides it."""

# Each kernel module that must be loaded already, with a path that exists when it is. A lab host may not load
# modules, and nothing loads these on demand.
KERNEL_FEATURES = {"br_netfilter": Path("/proc/sys/net/bridge"), "loop": Path("/dev/loop-control")}


def check() -> None:
    """Raise a `LabError` that says what this machine lacks, if it lacks anything."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise LabError("The lab needs Linux on x86-64. Elsewhere, run it in a Linux virtual machine.")
    if os.geteuid() != 0:
        raise LabError("The lab needs root, to make namespaces and mounts. Run the command with sudo.")
    lacking = [
        f"the program {program}: install the package {package}"
        for program, package in PROGRAMS.items()
        if not shutil.which(program)
    ]
    lacking += [
        f"the kernel module {module}: run `modprobe {module}`"
        for module, sign in KERNEL_FEATURES.items()
        if not sign.exists()
    ]
    if lacking:
        raise LabError("The lab needs:\n" + "\n".join(f"  - {item}" for item in lacking))
