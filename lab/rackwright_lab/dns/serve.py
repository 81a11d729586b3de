"""Serves all the DNS stand-ins from one web server, and copies their records to the name server.

As with the real services, a change reaches the name server after a delay.
"""

import time
from collections import defaultdict

from flask import Flask
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.serving import make_server

from rackwright_lab.addresses import DNS_API_PORT, SERVICES
from rackwright_lab.dns import nameserver
from rackwright_lab.dns.cloudflare import Cloudflare
from rackwright_lab.dns.hover import Hover
from rackwright_lab.dns.ns1 import NS1
from rackwright_lab.dns.route53 import Route53
from rackwright_lab.dns.service import Served, Service

_DELAY_SECONDS = 2
RecordSets = dict[tuple[str, str, str], list[Served]]
"""Records by zone, name and type."""


def _record_sets(services: dict[str, Service]) -> RecordSets:
    """Return the record sets of all stand-ins, and add any new zone to the name server."""
    sets: RecordSets = defaultdict(list)
    for service in services.values():
        for domain, records in service.contents().items():
            nameserver.add_zone(domain)
            for record in records:
                sets[domain, record.name, record.type].append(record)
    return sets


def _publish(old: RecordSets, new: RecordSets) -> None:
    """Send the name server the differences between two snapshots, deletions first."""
    for key in [*(old.keys() - new.keys()), *new]:
        if (records := new.get(key, [])) != old.get(key):
            ttl = min((record.ttl for record in records), default=0)
            nameserver.replace(*key, ttl, [record.text for record in records])


def main() -> None:
    services = {"cloudflare": Cloudflare(), "hover": Hover(), "ns1": NS1(), "route53": Route53()}
    lab = Flask("lab")

    @lab.put("/zones/<service>/<domain>")
    def add_zone(service: str, domain: str) -> str:
        services[service].add_zone(domain)
        return ""

    below = {f"/{name}": service.app for name, service in services.items()}
    mounted = DispatcherMiddleware(below.pop("/route53"), {**below, "/lab": lab})
    server = make_server(SERVICES, DNS_API_PORT, mounted)
    server.timeout = _DELAY_SECONDS / 4
    published: RecordSets = {}
    while True:
        due = time.monotonic() + _DELAY_SECONDS
        while time.monotonic() < due:
            server.handle_request()
        current = _record_sets(services)
        _publish(published, current)
        published = current


if __name__ == "__main__":
    main()
