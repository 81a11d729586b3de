"""Dynamic DNS: keeps A and AAAA records equal to the addresses of a network interface."""

from __future__ import annotations

import ipaddress
import json
import subprocess
from collections.abc import Mapping
from typing import Any

from rackwright_dns.api import DnsError, connect
from rackwright_dns.edits import settle

_FAMILIES = {"A": ("inet", "IPv4"), "AAAA": ("inet6", "IPv6")}
_PRIVATE = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "169.254.0.0/16", "fc00::/7")
_UNSTABLE_FLAGS = {"temporary", "deprecated", "tentative", "dadfailed"}
"""The flags of `ip address` that mark an address as short-lived or not usable."""


def _is_private(address: str) -> bool:
    return any(ipaddress.ip_address(address) in ipaddress.ip_network(each) for each in _PRIVATE)


def _addresses(interface: str, kind: str, allow_private: bool) -> list[str]:
    """Return the interface's addresses to publish as that type. Raise `DnsError` if there are none."""
    shown = subprocess.run(
        ["ip", "-json", "address", "show", "dev", interface], capture_output=True, text=True
    )
    if shown.returncode:
        raise DnsError(f"there is no interface {interface}", "Name one that `ip link` lists")
    family, title = _FAMILIES[kind]
    found = [
        each["local"]
        for each in json.loads(shown.stdout)[0]["addr_info"]
        if (each["family"], each["scope"]) == (family, "global") and not _UNSTABLE_FLAGS & each.keys()
    ]
    usable = [address for address in found if allow_private or not _is_private(address)]
    if not usable:
        raise DnsError(
            f"{interface} has no public {title} address, so the {kind} records are left as they are",
            f"Set private to publish {found[0]}" if found else f"Name another interface, or leave out {kind}",
        )
    return usable


def update(job: Mapping[str, Any]) -> None:
    """Bring each of the job's records up to date. One record's failure does not stop the others."""
    api, errors = connect(job["zone"]), []
    for record in job["records"]:
        try:
            wanted = _addresses(record["interface"], record["type"], record["private"])
            if settle(api, record["name"], record["type"], wanted, record["ttl"], lambda _: True):
                print(f"{record['name']} {record['type']} is now {' '.join(wanted)}")
        except DnsError as error:
            errors.append(error)
    if errors:
        raise DnsError("; ".join(dict.fromkeys(map(str, errors))), errors[0].advice)
