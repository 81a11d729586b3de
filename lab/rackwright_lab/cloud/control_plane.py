"""Starting OpenStack."""

import shutil

from rackwright_lab.cloud import database, runner, services
from rackwright_lab.cloud.seed import seed
from rackwright_lab.profiles import Profile


def start(profile: Profile) -> None:
    """Start MariaDB on a copy of the cached databases, start every service, and wait until all listen."""
    services.write_configuration(profile)
    runner.install_drivers()
    shutil.copytree(seed.get() / "state", services.STATE)
    database.start(services.STATE / "database")
    wanted = [each for each in services.ALL if profile.balancer_provider or each != services.OCTAVIA]
    running = {service: runner.start(service) for service in wanted}
    for service, process in running.items():
        runner.wait_until_listening(service, process)
