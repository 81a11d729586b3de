"""The command line: `python -m rackwright_dns ACTION`, with a JSON document on standard input.

For an action that Pulumi runs, the document is the zone with its credentials, and the variable RACKWRIGHT_DNS
holds the wanted state. For an action that a host runs, the document is the whole job.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rackwright_dns import resources
from rackwright_dns.api import DnsError, connect

# Commands in existing Pulumi states name these actions, so the names must not change.
_FOR_PULUMI = {
    "open-zone": resources.open_zone,
    "close-zone": resources.close_zone,
    "set-record": resources.set_record,
    "remove-record": resources.remove_record,
    "claim": resources.claim,
    "release": resources.release,
}


def _for_pulumi(action: str, zone: Mapping[str, Any]) -> None:
    """Run an action for a Pulumi command, and print as JSON the state that Pulumi is to store."""
    wanted = json.loads(os.environ["RACKWRIGHT_DNS"])
    earlier = json.loads(os.environ.get("PULUMI_COMMAND_STDOUT") or "{}")
    try:
        print(json.dumps(_FOR_PULUMI[action](connect(zone), wanted, earlier)))
    except DnsError as error:
        subject = f"{wanted['name']} {wanted['type']}" if "name" in wanted else zone["domain"]
        sys.exit(
            f"Step {action} failed on {subject}: {resources.masked(str(error), [zone]).rstrip('.')}.\n"
            f"What to do: {error.advice}. Then run pulumi up again."
        )


def _on_host(action: str, job: Mapping[str, Any]) -> None:
    """Run an action for a host's dynamic DNS timer or for a certbot hook."""
    from rackwright_dns import challenge, dynamic

    try:
        {"update": dynamic.update, "publish": challenge.publish, "withdraw": challenge.withdraw}[action](job)
    except DnsError as error:
        cause = resources.masked(str(error), job.get("zones") or [job["zone"]]).rstrip(".")
        sys.exit(f"rackwright-cause: {cause}\nrackwright-advice: {error.advice}")


def _current_access(stored: str) -> str:
    """Return the zone's current credentials, given those that the command stored.

    Pulumi deletes a resource with its stored inputs, which may be out of date. The running Pulumi program
    then hands over the current credentials in a file that is found by a digest of the stored ones.
    """
    key = hashlib.sha256(f"dns {stored}".encode()).hexdigest()
    file = Path(os.environ.get("TMPDIR") or "/tmp") / f"rackwright-{os.getuid()}-{key}" / "access"
    return (
        file.read_text(encoding="utf-8")
        if os.access(file, os.R_OK) and file.stat().st_uid == os.getuid()
        else stored
    )


if __name__ == "__main__":
    if sys.argv[1] in _FOR_PULUMI:
        _for_pulumi(sys.argv[1], json.loads(_current_access(sys.stdin.read())))
    else:
        _on_host(sys.argv[1], json.load(sys.stdin))
