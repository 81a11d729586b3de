"""Tells whether `allow_from` leaves out the machine that runs Pulumi."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network

import psutil

_TRANSLATED = [
    IPv4Network(each)
    for each in ("10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")
]
"""The networks whose addresses a NAT usually replaces, so that a cloud sees another one."""


def _source_towards(target: str) -> IPv4Address | None:
    """Ask the routing table for this machine's source address. Connecting a UDP socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((target, 22))
            return IPv4Address(probe.getsockname()[0])
    except OSError:
        return None


def excluded_address(allow_from: Sequence[str], cloud_host: str) -> IPv4Address | None:
    """Return this machine's address if it is a public one, and `allow_from` has none of this machine's.

    The address is the one from which `cloud_host` is reached. Behind a NAT, the address that the cloud sees
    is not known, and the result is None.
    """
    source = _source_towards(cloud_host)
    if source is None or any(source in network for network in _TRANSLATED):
        return None
    links = [
        each for link in psutil.net_if_addrs().values() for each in link if each.family == socket.AF_INET
    ]
    own = [source, *(IPv4Address(each.address) for each in links)]
    return None if any(address in IPv4Network(cidr) for cidr in allow_from for address in own) else source
