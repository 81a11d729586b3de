"""Applies the contents of OpenStack's databases to the lab's virtual network."""

import threading
import time
import traceback
from collections.abc import Callable

from rackwright_lab.cloud.records import Records
from rackwright_lab.network.appliances import RunningBalancer, RunningRouter
from rackwright_lab.network.fabric import Fabric
from rackwright_lab.network.model import Port, Topology

INTERVAL_SECONDS = 0.5


class Agent:
    """Polls OpenStack's databases, and updates the lab's ports, routers and load balancers to match.

    `operator` returns the current source address of commands that run against the lab.
    """

    def __init__(self, fabric: Fabric, operator: Callable[[], str]) -> None:
        self._fabric = fabric
        self._operator = operator
        self._records = Records()
        self._lock = threading.Lock()
        self._applied = Topology((), {}, {}, {})
        self._routers: dict[str, RunningRouter] = {}
        self._balancers: dict[str, RunningBalancer] = {}
        threading.Thread(target=self._follow, daemon=True).start()

    def port(self, port_id: str) -> Port:
        """Synchronise with the databases at once, and return a port."""
        return self._sync().ports[port_id]

    def _follow(self) -> None:
        while True:
            try:
                self._sync()
            except Exception:
                traceback.print_exc()
            time.sleep(INTERVAL_SECONDS)

    def _sync(self) -> Topology:
        with self._lock:
            wanted = self._records.read()
            for network, gateway in set(wanted.gateways) - set(self._applied.gateways):
                self._fabric.route(network, gateway, self._operator())
            for port in wanted.ports.values():
                self._fabric.update(port)
            for gone in self._applied.ports.keys() - wanted.ports.keys():
                self._fabric.unplug(gone)

            for gone in self._routers.keys() - wanted.routers.keys():
                self._routers.pop(gone).remove()
            for router in wanted.routers.values():
                if router.id not in self._routers:
                    self._routers[router.id] = RunningRouter(self._fabric, router.id)
                self._routers[router.id].apply(router)

            for gone in self._balancers.keys() - wanted.balancers.keys():
                self._balancers.pop(gone).remove()
            for balancer in wanted.balancers.values():
                if balancer.id not in self._balancers:
                    self._balancers[balancer.id] = RunningBalancer(self._fabric, balancer)
                self._balancers[balancer.id].apply(balancer)

            self._applied = wanted
            return wanted
