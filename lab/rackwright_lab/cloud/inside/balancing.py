"""The lab's provider drivers for Octavia.

A driver runs nothing itself: the lab's agent reads the load balancers from the database and runs HAProxy.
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
_LAYER_4 = ("TCP", "UDP", "SCTP")
_OUTCOMES = {"PENDING_CREATE": "ACTIVE", "PENDING_UPDATE": "ACTIVE", "PENDING_DELETE": "DELETED"}


class Driver(NoopProviderDriver):
    """A provider driver that accepts every request and does nothing."""

    def create_vip_port(self, *others: Any) -> NoReturn:
        raise exceptions.NotImplementedError  # this makes Octavia create the port in Neutron itself


class OvnDriver(Driver):
    """Refuses what the provider ovn refuses. It has no proxy, so it filters no client and reads no HTTP."""

    @staticmethod
    def _require(is_supported: bool, what: str) -> None:
        if not is_supported:
            message = f"The provider ovn does not support {what}"
            raise exceptions.UnsupportedOptionError(user_fault_string=message, operator_fault_string=message)

    def loadbalancer_create(self, balancer: Any) -> None:
        for listener in balancer.listeners or ():
            self.listener_create(listener)
        for pool in balancer.pools or ():
            self.pool_create(pool)

    def listener_create(self, listener: Any) -> None:
        self._require(listener.protocol in _LAYER_4, f"the protocol {listener.protocol}")
        self._require(not listener.allowed_cidrs, "allowed_cidrs")

    def listener_update(self, old: Any, new: Any) -> None:
        self._require(not new.allowed_cidrs, "allowed_cidrs")

    def pool_create(self, pool: Any) -> None:
        self._require(pool.protocol in _LAYER_4, f"the protocol {pool.protocol}")
        self._require(pool.lb_algorithm == "SOURCE_IP_PORT", f"the algorithm {pool.lb_algorithm}")

    def health_monitor_create(self, monitor: Any) -> None:
        self._require(monitor.type in ("TCP", "UDP-CONNECT", "SCTP"), f"{monitor.type} health monitors")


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
