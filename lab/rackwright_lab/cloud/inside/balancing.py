"""The lab's provider driver for Octavia.

The driver runs nothing itself: the lab's agent reads the load balancers from the database and runs HAProxy.
"""

import time
from typing import Any, NoReturn

from octavia.api.drivers.driver_agent.driver_updater import DriverUpdater
from octavia.api.drivers.noop_driver.driver import NoopProviderDriver
from octavia.db import api, models
from octavia_lib.api.drivers import exceptions

_KINDS = {
    "loadbalancers": models.LoadBalancer,
    "listeners": models.Listener,
    "pools": models.Pool,
    "members": models.Member,
    "healthmonitors": models.HealthMonitor,
}
_OUTCOMES = {"PENDING_CREATE": "ACTIVE", "PENDING_UPDATE": "ACTIVE", "PENDING_DELETE": "DELETED"}


class Driver(NoopProviderDriver):
    """A provider driver that accepts every request and does nothing."""

    def create_vip_port(self, *others: Any) -> NoReturn:
        raise exceptions.NotImplementedError  # this makes Octavia create the port in Neutron itself


def finish_pending_work() -> NoReturn:
    """Keep moving pending objects to ACTIVE or DELETED, as a real provider does when it has finished."""
    while True:
        with api.get_session() as session, session.begin():
            status = {
                kind: [
                    {"id": row.id, "provisioning_status": _OUTCOMES[row.provisioning_status]}
                    for row in session.query(model).filter(model.provisioning_status.in_(_OUTCOMES))
                ]
                for kind, model in _KINDS.items()
            }
        if any(status.values()):
            DriverUpdater().update_loadbalancer_status(status)
        time.sleep(0.3)
