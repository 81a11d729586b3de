"""One host, from its first boot to its removal."""

import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build.debian import host_images
from rackwright_lab.errors import LabError
from rackwright_lab.hosts import cgroups, personalise
from rackwright_lab.hosts.disks import Disks
from rackwright_lab.network.appliances import ANNOUNCE
from rackwright_lab.network.fabric import Fabric
from rackwright_lab.network.model import Port
from rackwright_lab.network.namespace import Namespace
from rackwright_lab.paths import PACKAGE, RUN
from rackwright_lab.site import daemons
from rackwright_lab.systems import DEBIAN_12, System

_POWER_OFF = signal.SIGRTMIN + 4
"""The signal that makes systemd power off."""
_SHUTDOWN_SECONDS = 60
_JOIN_GROUPS = 'while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift; exec "$@"'
"""A shell script that joins the cgroups listed before `--`, then runs the command after it."""


@dataclass(frozen=True)
class Blueprint:
    """Everything that is needed to create a host."""

    id: str
    name: str
    metadata: Mapping[str, object]
    user_data: bytes
    disk_gb: int
    ports: Callable[[], Iterable[Port]]
    """Returns the host's current network ports. It is called at each boot."""
    volumes: dict[str, str] = field(default_factory=dict)
    """Maps each device path to the id of its volume."""
    resolvers: tuple[str, ...] = (SERVICES,)
    """The DNS servers that the host is given at its first boot."""
    system: System = DEBIAN_12
    config_drive: Mapping[str, str] | None = None
    """What Nova says about the server, for the Cinder driver."""


class Host:
    """A machine in the lab. Creating it prepares its disk, and `start` boots it."""

    def __init__(self, blueprint: Blueprint, fabric: Fabric) -> None:
        self.blueprint = blueprint
        self.ports: list[Port] = []
        self._fabric = fabric
        self._folder = RUN / "hosts" / blueprint.id
        self._namespace = Namespace(f"host-{blueprint.id}")
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._folder.mkdir(parents=True)
        self.disks = Disks(self._folder, blueprint.disk_gb, blueprint.volumes)
        if blueprint.config_drive:
            self.disks.add_config_drive(blueprint.config_drive)
        metadata = {"instance-id": blueprint.id, **blueprint.metadata}
        personalise.write(
            self.disks.root / "upper", blueprint.system, metadata, blueprint.user_data, blueprint.resolvers
        )

    @property
    def running(self) -> bool:
        return self._process is not None

    def pid(self) -> int:
        """Return the PID of the host's systemd, as the lab's first process sees it."""
        if not self._process:
            raise LabError(f"{self.blueprint.name} is not running.")
        return psutil.Process(self._process.pid).children()[0].pid

    def start(self) -> None:
        with self._lock:
            if self._process:
                return
            self._namespace.create(ANNOUNCE)
            self.ports = list(self.blueprint.ports())
            for number, port in enumerate(self.ports):
                self._fabric.plug(port, self._namespace, f"eth{number}", default_route=number == 0)
            self._groups = cgroups.create_for_host(self.blueprint.id)
            image = host_images[self.blueprint.system].path
            self._process = daemons.start(
                "hosts",
                *("sh", "-ec", _JOIN_GROUPS, "join", *self._groups, "--", *self._namespace.enter),
                *("unshare", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child"),
                *("bash", PACKAGE / "hosts/boot.sh", image, self._folder),
            )
            threading.Thread(target=self._watch, args=[self._process], daemon=True).start()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        """Wait for the host to end, clean up after it, and start it again if it asked to reboot."""
        # The kernel ends a PID namespace with SIGHUP when it asks to reboot.
        rebooted = process.wait() in (-signal.SIGHUP, 128 + signal.SIGHUP)
        with self._lock:
            if self._process is process:
                self.kill()
                if rebooted:
                    self.start()

    def stop(self) -> None:
        """Shut the host down cleanly, and kill it if that takes too long."""
        with self._lock:
            if self._process:
                with suppress(subprocess.TimeoutExpired, psutil.NoSuchProcess, IndexError):
                    psutil.Process(self.pid()).send_signal(_POWER_OFF)
                    self._process.wait(_SHUTDOWN_SECONDS)
                self.kill()

    def kill(self) -> None:
        """End the host at once, as a power cut would. Its disk stays."""
        with self._lock:
            if self._process:
                for port in self.ports:
                    self._fabric.unplug(port.id)
                self._process.kill()
                self._process.wait()
                cgroups.remove_groups(self._groups)
                self._namespace.delete()
                self._process = None

    def remove(self) -> None:
        with self._lock:
            self.kill()
            self.disks.release()
            shutil.rmtree(self._folder)
