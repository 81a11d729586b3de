"""Runs pebble, the ACME server that Let's Encrypt publishes for tests."""

import json

from rackwright_lab.addresses import ACME_PORT, SERVICES
from rackwright_lab.build.debian import tool
from rackwright_lab.paths import RUN
from rackwright_lab.site import daemons, pki


def start() -> None:
    settings = {
        "listenAddress": f"{SERVICES}:{ACME_PORT}",
        "managementListenAddress": f"{SERVICES}:{ACME_PORT + 1000}",
        "certificate": str(pki.PUBLIC.server),
        "privateKey": str(pki.PUBLIC.server),
        "certificateValidityPeriod": 90 * 24 * 3600,
    }
    (config := RUN / "pebble.json").write_text(json.dumps({"pebble": settings}))
    # By default, pebble delays validation, rejects nonces and reuses authorisations at random.
    steady = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0", "PEBBLE_AUTHZREUSE": "0"}
    daemons.start("acme", *tool("pebble"), "-config", config, "-dnsserver", f"{SERVICES}:53", env=steady)
