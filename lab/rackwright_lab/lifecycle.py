"""Starting and stopping the lab."""

import fcntl
import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from rackwright_lab import control, preflight, salts, toolchain
from rackwright_lab.build import cilium, conda, debian, kubespray, openshift, openstack
from rackwright_lab.build.catalogue import Catalogue
from rackwright_lab.errors import LabError
from rackwright_lab.hosts import cgroups
from rackwright_lab.paths import CACHE, CONTROL_SOCKET, HOME, LOGS, OWN_DOWNLOADS, RUN
from rackwright_lab.progress import say, working
from rackwright_lab.requirements import Requirements
from rackwright_lab.site import daemons

_PID_FILE = RUN / "pid"


def process() -> psutil.Process | None:
    """Return the process that holds the lab's namespaces, or None if the lab is not running."""
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        pid, start_ticks = _PID_FILE.read_text().split()
        found = psutil.Process(int(pid))
        if _start_ticks(found.pid) == start_ticks and found.status() != psutil.STATUS_ZOMBIE:
            return found
    return None


def _start_ticks(pid: int) -> str:
    """Return a process's start time, in clock ticks since boot.

    It tells the process from a later one with the same PID, and does not move when the clock is set.
    """
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]


def running() -> psutil.Process:
    """Return the process that holds the lab's namespaces, or raise `LabError` if there is none."""
    if found := process():
        return found
    raise LabError(control.NOT_RUNNING)


def memory_bytes() -> int:
    """Return the total proportional set size (PSS) of the lab's processes."""
    total = 0
    for member in running().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total


@contextmanager
def _exclusively() -> Iterator[None]:
    """Check this machine, then hold the lock that lets only one start or stop run at a time."""
    preflight.check()
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _build(requirements: Requirements) -> None:
    """Build, in parallel, whatever the lab needs and the cache lacks."""
    offered: Catalogue = control.call("catalogue") if process() else Catalogue()
    needed = [*toolchain.to_build(), *offered.plus(requirements).artifacts(), debian.ignition]
    if requirements.openstack:
        needed.append(openstack.environment)
    if requirements.addons:
        needed.append(conda.helm)
    if requirements.cilium:
        needed.append(cilium.images)
    if requirements.openshift:
        needed.append(openshift.release)
    if requirements.kubespray:
        kubespray.fetch(requirements.kubespray)
    with ThreadPoolExecutor(len(needed)) as pool:
        list(pool.map(lambda artifact: artifact.get(), needed))


def _launch() -> None:
    """Create the lab's folder and start its first process in new namespaces."""
    RUN.mkdir(mode=0o700)
    for folder in LOGS, OWN_DOWNLOADS, RUN / "state", RUN / "tmp/cache":
        folder.mkdir(parents=True)
    kubespray.CHECKOUTS.mkdir(exist_ok=True)
    (RUN / "tmp/cache" / kubespray.CHECKOUTS.name).symlink_to(kubespray.CHECKOUTS)
    toolchain.install()
    cgroups.create()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(RUN),
        "TMPDIR": str(RUN / "tmp"),
        "PYTHONUNBUFFERED": "1",
        **{name: value for name, value in os.environ.items() if name.startswith("RACKWRIGHT_LAB_")},
        "RACKWRIGHT_LAB_HOME": str(HOME),
    }
    site = daemons.start(
        "site",
        *("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"),
        *(sys.executable, "-m", "rackwright_lab.site.main"),
        env=environment,
    )
    _PID_FILE.write_text(f"{site.pid} {_start_ticks(site.pid)}")
    daemons.wait_until_ready("site", site, CONTROL_SOCKET.exists)


def _clear() -> None:
    """Kill the lab if it is running, and remove its cgroups, its encryption salts and its folder."""
    if found := process():
        # The child of this process is the lab's PID 1, which ends only after every process in the lab has.
        first = found.children()
        found.kill()
        psutil.wait_procs(first, timeout=5)
    cgroups.remove()
    salts.remove_all()
    if RUN.exists():
        shutil.rmtree(RUN)


def start(requirements: Requirements) -> None:
    """Start the lab unless it is running, and add whatever `requirements` lists and the lab lacks."""
    os.umask(0o022)
    with _exclusively():
        _build(requirements)
        if not process():
            if RUN.exists():
                say("cleaning up after a lab that did not stop in order")
                _clear()
            _launch()
        with working("preparing OpenStack" if requirements.openstack else "preparing the site"):
            try:
                control.call("provide", requirements=requirements)
            except LabError as error:
                raise LabError(
                    f"{error}\nLogs are in {LOGS}. Run `rackwright-lab stop` before you retry."
                ) from None


def stop(*, purge: bool = False) -> None:
    """Stop the lab and remove everything in it. With `purge`, also delete the build cache."""
    with _exclusively():
        _clear()
        if purge and CACHE.exists():
            shutil.rmtree(CACHE)
