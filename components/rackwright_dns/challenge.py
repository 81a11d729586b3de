"""certbot's hooks for the DNS-01 challenge.

Each value is written to a journal file before it is published, so that the next run removes any value that an
interrupted run left behind.
"""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import dns.exception
import dns.message
import dns.query
import dns.rdatatype

from rackwright_dns import values
from rackwright_dns.api import DnsError, connect
from rackwright_dns.edits import refuse_clash, settle

Job = Mapping[str, Any]

_TTL = 300
_ANYCAST_DELAY = 60
"""The seconds that a DNS service takes to reach all its servers. Route 53 states the longest."""


def _pending(job: Job) -> list[list[str]]:
    """Return the name and value of each challenge in the journal."""
    file = Path(job["journal"])
    return [line.split() for line in file.read_text().splitlines()] if file.exists() else []


def _zone(job: Job, name: str) -> Any:
    """Return the most specific of the job's zones that contains the name, or None."""
    holding = [zone for zone in job["zones"] if name.endswith(f".{zone['domain']}")]
    return max(holding, key=lambda zone: len(zone["domain"]), default=None)


def _serves(server: str, name: str, value: str) -> bool:
    """Return whether a name server or a resolver answers with the TXT value.

    The first of its addresses that replies decides, since this host may have no route to some of them.
    """
    try:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(server, 53, type=socket.SOCK_DGRAM)]
    except socket.gaierror:
        return False
    for address in addresses:
        with suppress(OSError, EOFError, dns.exception.DNSException):
            question = dns.message.make_query(name, "TXT")
            reply, _ = dns.query.udp_with_fallback(question, address, timeout=3)
            texts = [each for found in reply.answer if found.rdtype == dns.rdatatype.TXT for each in found]
            return value in [values.reported("TXT", each.to_text()) for each in texts]
    return False


def _await_servers(job: Job) -> None:
    """Wait until every name server serves all the challenges of the current certificate.

    An answer from an anycast address shows only that the nearest server has them, and the CA asks from
    several places. So this also waits a fixed time. It does so first, or a resolver would cache the miss.
    """
    waiting, delay = [], 0
    asked = {f"_acme-challenge.{domain}" for domain in os.environ["CERTBOT_ALL_DOMAINS"].split(",")}
    for name, value in (each for each in _pending(job) if each[0] in asked):
        zone = _zone(job, name)
        servers = job["name_servers"] or connect(zone).zone().name_servers
        if not servers:
            raise DnsError(f"the zone {zone['domain']} names no servers", "Give the CertBot name_servers")
        waiting += [(server, name, value) for server in servers]
        delay = max(
            delay, job.get("propagation_delay_seconds", 0 if zone["kind"] == "rfc2136" else _ANYCAST_DELAY)
        )
    time.sleep(delay)
    deadline, was_slow = time.monotonic() + job["propagation_seconds"], False
    while waiting := [each for each in waiting if not _serves(*each)]:
        if time.monotonic() > deadline:
            raise DnsError(
                f"{waiting[0][0]} does not serve the challenge at {waiting[0][1]} "
                f"after {job['propagation_seconds']} seconds",
                "Check that this host can reach it on port 53, or set name_servers or propagation_seconds",
            )
        was_slow = True
        time.sleep(1)
    if was_slow:
        time.sleep(delay)


def publish(job: Job) -> None:
    """Publish one challenge. After the last one, wait until the name servers serve them all.

    A name and its wildcard share one TXT record set, so the value is added to those that are already there.
    """
    name, value = f"_acme-challenge.{os.environ['CERTBOT_DOMAIN']}", os.environ["CERTBOT_VALIDATION"]
    api = connect(_zone(job, name))
    refuse_clash(api, name, "TXT")
    with Path(job["journal"]).open("a") as journal:
        print(name, value, file=journal)
    settle(api, name, "TXT", [value], _TTL, value.__eq__)
    if os.environ["CERTBOT_REMAINING_CHALLENGES"] == "0":
        _await_servers(job)


def withdraw(job: Job) -> None:
    """Remove every challenge in the journal from DNS.

    If a service fails, its values stay in the journal, and the other values are removed before the error is
    raised.
    """
    left, errors = [], []
    for name, value in _pending(job):
        try:
            if zone := _zone(job, name):
                settle(connect(zone), name, "TXT", [], _TTL, value.__eq__)
        except DnsError as error:
            left.append(f"{name} {value}\n")
            errors.append(error)
    Path(job["journal"]).write_text("".join(left))
    if errors:
        raise errors[0]
