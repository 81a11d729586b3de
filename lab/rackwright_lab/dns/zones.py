"""Adds DNS zones to the lab's accounts."""

import functools
import re
import sys

import requests

from rackwright_lab.addresses import DNS_API_PORT
from rackwright_lab.dns import nameserver
from rackwright_lab.dns.accounts import STAND_INS
from rackwright_lab.errors import LabError
from rackwright_lab.site import daemons


@functools.cache
def _start_stand_ins() -> None:
    server = daemons.start("dns-services", sys.executable, "-m", "rackwright_lab.dns.serve")
    daemons.wait_until_ready("dns-services", server, lambda: daemons.listens(DNS_API_PORT))


def add(service: str, domain: str) -> None:
    """Add a zone to the name server and to the service's stand-in, which is started on first use."""
    domain = domain.lower().removesuffix(".").encode("idna").decode()
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", domain):
        raise LabError(f"{domain} is not a domain name.")
    nameserver.add_zone(domain)
    if service != "rfc2136":
        _start_stand_ins()
        requests.put(f"{STAND_INS}/lab/zones/{service}/{domain}", timeout=60).raise_for_status()
