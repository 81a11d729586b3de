"""Runs BIND as the lab's name server. It serves the root zone itself, so no query leaves the lab."""

from collections.abc import Sequence

import dns.exception
import dns.message
import dns.name
import dns.query
import dns.rcode
import dns.rdata
import dns.tsig
import dns.update

from rackwright_lab import addresses
from rackwright_lab.addresses import NAME_SERVER, SERVICES
from rackwright_lab.build.debian import tool
from rackwright_lab.dns.accounts import ACCOUNTS
from rackwright_lab.errors import LabError
from rackwright_lab.paths import RUN
from rackwright_lab.process import run
from rackwright_lab.site import daemons

_FOLDER = RUN / "dns"
_MOTO_SERVERS = [
    f"ns-{2048 + n}.awsdns-{64 + n}.{top}" for n, top in enumerate(("com", "net", "org", "co.uk"))
]
"""The name servers that moto reports for a Route 53 zone."""
_KEY_NAME, _SECRET = ACCOUNTS["rfc2136"]["key_name"], ACCOUNTS["rfc2136"]["secret"]
_KEY = f'key {_KEY_NAME} {{ algorithm hmac-sha256; secret "{_SECRET}"; }};\n'
_HEAD = f"$TTL 60\n@ SOA {NAME_SERVER}. lab.test. 1 60 60 600 1\n@ NS {NAME_SERVER}.\n"
_CONFIG = f"""{_KEY}
controls {{ inet 127.0.0.1 allow {{ 127.0.0.1; }} keys {{ {_KEY_NAME}; }}; }};
options {{
  directory "{_FOLDER}"; pid-file none; session-keyfile none;
  listen-on {{ {SERVICES}; }}; listen-on-v6 {{ none; }};
  allow-recursion {{ any; }}; dnssec-validation no; max-cache-size 2m; notify no;
  allow-new-zones yes; allow-transfer {{ key {_KEY_NAME}; }};
}};
zone "." {{ type primary; file "root"; }};
"""


def _answers() -> bool:
    try:
        return bool(dns.query.udp(dns.message.make_query(".", "SOA"), SERVICES, timeout=0.2).answer)
    except (OSError, dns.exception.Timeout):
        return False


def start() -> None:
    _FOLDER.mkdir()
    names = (*addresses.PUBLIC_NAMES, addresses.PRIVATE_MIRROR, NAME_SERVER, *_MOTO_SERVERS)
    (_FOLDER / "root").write_text(_HEAD + "".join(f"{name}. A {SERVICES}\n" for name in names))
    (_FOLDER / "key").write_text(_KEY)
    (_FOLDER / "named.conf").write_text(_CONFIG)
    named = daemons.start("dns", *tool("named"), "-g", "-4", "-n1", "-c", _FOLDER / "named.conf")
    daemons.wait_until_ready("dns", named, _answers)


def add_zone(domain: str) -> None:
    """Add an empty zone that the lab's TSIG key may update, unless the zone exists."""
    if not (file := _FOLDER / f"{domain}.zone").exists():
        file.write_text(_HEAD)
        settings = f'{{ type primary; file "{file.name}"; allow-update {{ key {_KEY_NAME}; }}; }};'
        run(*tool("rndc"), "-k", _FOLDER / "key", "addzone", domain, settings)


def replace(domain: str, name: str, kind: str, ttl: int, texts: Sequence[str]) -> None:
    """Replace a record set. `texts` are in zone-file syntax, with every name fully qualified."""
    update = dns.update.UpdateMessage(domain, keyring=dns.tsig.Key(_KEY_NAME, _SECRET))
    update.delete(f"{name}.", kind)
    for text in texts:
        update.add(f"{name}.", ttl, parsed(kind, text))
    if code := dns.query.tcp(update, SERVICES, timeout=10).rcode():
        raise LabError(f"The name server refused {name} {kind}: {dns.rcode.to_text(code)}")


def parsed(kind: str, text: str) -> dns.rdata.Rdata:
    """Parse a value in zone-file syntax, taking every name as fully qualified."""
    return dns.rdata.from_text("IN", kind, text, origin=dns.name.root, relativize=False)
