"""Starts the services that the lab offers its hosts: routing, DNS, ACME, mirrors and an HTTP proxy."""

from pathlib import Path

from rackwright_lab import addresses
from rackwright_lab.addresses import SERVICES
from rackwright_lab.build.debian import tool
from rackwright_lab.dns import nameserver
from rackwright_lab.network.namespace import ip
from rackwright_lab.paths import CA_BUNDLE, RESOLV_CONF, RUN
from rackwright_lab.process import run
from rackwright_lab.site import acme, daemons, mirror, pki


def _isolate() -> None:
    """Hide the machine's /run and resolver from everything in the lab."""
    resolver = Path("/etc/resolv.conf").resolve()
    run("mount", "--types=tmpfs", "lab", "/run")
    if resolver.is_relative_to("/run"):
        resolver.parent.mkdir(parents=True, exist_ok=True)
        resolver.touch()
    RESOLV_CONF.write_text(f"nameserver {SERVICES}\n")
    run("mount", "--bind", RESOLV_CONF, resolver)


def start() -> None:
    _isolate()
    own = SERVICES, addresses.OPERATOR, addresses.STRANGER
    ip("link set lo up", *(f"address add {address}/32 dev lo" for address in own))
    # Every network's bridge is in this namespace, which must not answer ARP on those that it does not route.
    run(
        *tool("sysctl"),
        "--write",
        "net.ipv4.ip_forward=1",
        "net.ipv4.conf.all.arp_ignore=1",
        "net.ipv4.conf.all.arp_announce=2",
        "net.bridge.bridge-nf-call-iptables=0",
    )
    pki.PUBLIC.create()
    pki.PRIVATE.create()
    mirror.start()
    nameserver.start()
    pebble = acme.start()
    (RUN / "proxy.conf").write_text(f"Listen {SERVICES}\nPort {addresses.PROXY_PORT}\nLogLevel Connect\n")
    daemons.start("proxy", *tool("tinyproxy"), "-d", "-c", RUN / "proxy.conf")
    CA_BUNDLE.write_bytes(pki.PUBLIC.certificate.read_bytes() + acme.root_certificate(pebble))
