"""Runs pebble, the ACME server that Let's Encrypt publishes for tests."""

import json
import ssl
import subprocess
import urllib.request

from rackwright_lab.addresses import ACME_PORT, SERVICES
from rackwright_lab.build.debian import tool
from rackwright_lab.paths import RUN
from rackwright_lab.site import daemons, pki

_MANAGEMENT_PORT = ACME_PORT + 1000


def start() -> subprocess.Popen[bytes]:
    settings = {
        "listenAddress": f"{SERVICES}:{ACME_PORT}",
        "managementListenAddress": f"{SERVICES}:{_MANAGEMENT_PORT}",
        "certificate": str(pki.PUBLIC.server),
        "privateKey": str(pki.PUBLIC.server),
        "certificateValidityPeriod": 90 * 24 * 3600,
    }
    (config := RUN / "pebble.json").write_text(json.dumps({"pebble": settings}))
    # By default, pebble delays validation, rejects nonces and reuses authorisations at random.
    steady = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0", "PEBBLE_AUTHZREUSE": "0"}
    return daemons.start(
        "acme", *tool("pebble"), "-config", config, "-dnsserver", f"{SERVICES}:53", env=steady
    )


def root_certificate(pebble: subprocess.Popen[bytes]) -> bytes:
    """Wait for pebble, and return the certificate of the CA that it has generated."""
    daemons.wait_until_ready("acme", pebble, lambda: daemons.listens(_MANAGEMENT_PORT))
    trust = ssl.create_default_context(cafile=pki.PUBLIC.certificate)
    with urllib.request.urlopen(f"https://acme.lab.test:{_MANAGEMENT_PORT}/roots/0", context=trust) as reply:
        return bytes(reply.read())
