"""The lab's DNS, as the rest of the world sees it and as another user edits it."""

import dns.message
import dns.query
import dns.rdatatype
import yaml

from rackwright_dns.api import connect
from rackwright_dns.edits import settle
from tests.lab.harness import lab

SERVER = "198.51.100.1"
ACME = "https://acme.lab.test:14000/dir"
SERVICES = ("cloudflare", "hover", "ns1", "rfc2136", "route53")


def new_zone(domain, service="rfc2136"):
    """Returns its section of a stack's config."""
    return yaml.safe_load(lab("zone", domain, "--service", service))


def _answers(name, kind):
    reply = dns.query.tcp(dns.message.make_query(name, kind), SERVER, timeout=5)
    return [found for found in reply.answer if found.rdtype == dns.rdatatype.from_text(kind)]


def served(name, kind):
    return sorted(each.to_text() for found in _answers(name, kind) for each in found)


def delegation(name):
    """Asks without recursion, so that the server refers to the name's servers and does not try them."""
    reply = dns.query.tcp(dns.message.make_query(name, "NS", flags=0), SERVER, timeout=5)
    return sorted(
        each.to_text() for found in reply.authority if found.rdtype == dns.rdatatype.NS for each in found
    )


def ttl(name, kind):
    return [found.ttl for found in _answers(name, kind)]


def api(section):
    (kind,) = section.keys() & set(SERVICES)
    settings = {"port": 53, "algorithm": "hmac-sha256", **section[kind]}
    return connect({"kind": kind, "domain": section["domain"], "settings": settings, "secrets": {}})


def add_by_hand(section, name, kind, value):
    settle(api(section), f"{name}.{section['domain']}".removeprefix("@."), kind, [value], 300, value.__eq__)


def delete_by_hand(section, name, kind):
    settle(api(section), f"{name}.{section['domain']}", kind, [], 300, lambda value: True)
