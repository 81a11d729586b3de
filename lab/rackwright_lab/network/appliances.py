"""Routers and load balancers, each in a namespace of its own."""

import subprocess
from pathlib import Path

from rackwright_lab.build.debian import tool
from rackwright_lab.network import rulesets
from rackwright_lab.network.fabric import Fabric
from rackwright_lab.network.model import LoadBalancer, Port, Router
from rackwright_lab.network.namespace import Namespace
from rackwright_lab.paths import RUN
from rackwright_lab.site import daemons

# This sysctl sends gratuitous ARP, so that neighbours learn an address's new owner at once, as with Neutron.
ANNOUNCE = "net.ipv4.conf.all.arp_notify=1"


class RunningRouter:
    """A Neutron router, implemented as a network namespace that forwards and translates addresses."""

    def __init__(self, fabric: Fabric, router_id: str) -> None:
        self._fabric = fabric
        self._namespace = Namespace(f"router-{router_id}")
        self._namespace.create("net.ipv4.ip_forward=1", "net.ipv4.conf.all.send_redirects=0", ANNOUNCE)
        self._applied = Router(router_id, None, (), ())

    @staticmethod
    def _interfaces(router: Router) -> set[tuple[str, Port]]:
        inside = {(f"in-{port.id[:8]}", port) for port in router.inside}
        return inside | {("outside", router.outside)} if router.outside else inside

    def apply(self, router: Router) -> None:
        """Update the interfaces, NAT rules and floating IPs to match `router`."""
        if router == self._applied:
            return
        before, after = self._interfaces(self._applied), self._interfaces(router)
        for _, port in before - after:
            self._fabric.unplug(port.id)
        for name, port in after - before:
            self._fabric.plug(port, self._namespace, name, default_route=name == "outside")
        self._namespace.replace_ruleset(rulesets.for_router(router))
        if router.outside:
            held = (
                {a for a, _ in self._applied.floating} if router.outside == self._applied.outside else set()
            )
            wanted = {address for address, _ in router.floating}
            self._namespace.ip(
                *(f"address delete {address}/32 dev outside" for address in held - wanted),
                *(f"address add {address}/32 dev outside" for address in wanted - held),
                # Setting the MAC address, even to the same value, sends the gratuitous ARP.
                f"link set outside address {router.outside.mac}",
            )
        self._applied = router

    def remove(self) -> None:
        self.apply(Router(self._applied.id, None, (), ()))
        self._namespace.delete()


class RunningBalancer:
    """An Octavia load balancer, implemented as HAProxy in a network namespace."""

    def __init__(self, fabric: Fabric, balancer: LoadBalancer) -> None:
        self._fabric = fabric
        self._port = balancer.port
        self._namespace = Namespace(f"balancer-{balancer.id}")
        self._namespace.create(ANNOUNCE)
        fabric.plug(balancer.port, self._namespace, "eth0", default_route=True)
        self._config = ""
        self._haproxy: subprocess.Popen[bytes] | None = None

    def _stop(self) -> None:
        if self._haproxy:
            self._haproxy.kill()
            self._haproxy.wait()

    def apply(self, balancer: LoadBalancer) -> None:
        """Restart HAProxy if the load balancer's config has changed."""
        if balancer.haproxy_config == self._config:
            return
        self._config = balancer.haproxy_config
        file: Path = RUN / f"{self._namespace.name}.cfg"
        file.write_text(self._config)
        self._stop()
        self._haproxy = daemons.start("balancers", *self._namespace.enter, *tool("haproxy"), "-f", file)

    def remove(self) -> None:
        self._stop()
        self._fabric.unplug(self._port.id)
        self._namespace.delete()
