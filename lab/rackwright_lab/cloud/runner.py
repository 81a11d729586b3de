"""Runs OpenStack's services and their management commands."""

import os
import socket
import subprocess

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build.openstack import environment
from rackwright_lab.cloud import services
from rackwright_lab.cloud.services import Service
from rackwright_lab.paths import PACKAGE, RUN
from rackwright_lab.process import run
from rackwright_lab.site import daemons, pki

_MODULES = RUN / "openstack/modules"
_DRIVERS = """
[neutron.ml2.mechanism_drivers]
lab = rackwright_lab.cloud.inside.ports:Driver
[octavia.api.drivers]
lab = rackwright_lab.cloud.inside.balancing:Driver
ovn = rackwright_lab.cloud.inside.balancing:OvnDriver
"""


def install_drivers() -> None:
    """Make the lab's Neutron and Octavia drivers loadable by those services.

    The services can then import this package, but nothing else from the environment that it is installed in.
    """
    metadata = _MODULES / "lab_drivers-0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-drivers\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(_DRIVERS)
    (_MODULES / PACKAGE.name).symlink_to(PACKAGE)


def _variables() -> dict[str, str]:
    return {
        **os.environ,
        **{f"OS_{service.name.upper()}_CONFIG_DIR": str(services.ETC) for service in services.ALL},
        "OS_NEUTRON_CONFIG_FILES": services.NEUTRON.config_file.name,
        "OS_NOVA_DISABLE_EVENTLET_PATCHING": "true",
        "OS_CINDER_DISABLE_EVENTLET_PATCHING": "true",
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": str(_MODULES),
        "PYTHONPYCACHEPREFIX": str(environment.path / "bytecode"),
    }


def manage(service: Service, *arguments: str) -> None:
    """Run a service's management command, such as nova-manage or neutron-db-manage."""
    suffix = "db-manage" if service in (services.NEUTRON, services.OCTAVIA) else "manage"
    program = environment.path / "bin" / f"{service.name}-{suffix}"
    run(program, "--config-file", service.config_file, *arguments, env=_variables())


def start(service: Service) -> subprocess.Popen[bytes]:
    """Start a service in the background, without waiting for it."""
    return daemons.start(
        service.name,
        *(environment.path / "bin/python", "-m", "rackwright_lab.cloud.inside.serve"),
        *(service.name, str(service.port), SERVICES, pki.PRIVATE.server, service.config_file),
        env=_variables(),
    )


def wait_until_listening(service: Service, process: subprocess.Popen[bytes]) -> None:
    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", service.port)) == 0

    daemons.wait_until_ready(service.name, process, listens)
