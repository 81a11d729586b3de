"""Starting OpenStack."""

import shutil

from rackwright_lab.cloud import database, runner, services
from rackwright_lab.cloud.seed import seed


def start() -> None:
    """Start MariaDB on a copy of the cached databases, start every service, and wait until all listen."""
    services.write_configuration()
    runner.install_drivers()
    shutil.copytree(seed.get() / "state", services.STATE)
    database.start(services.STATE / "database")
    running = {service: runner.start(service) for service in services.ALL}
    for service, process in running.items():
        runner.wait_until_listening(service, process)
