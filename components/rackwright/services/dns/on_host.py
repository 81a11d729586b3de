"""Putting `rackwright_dns` on a host, with a job to do."""

from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from pulumi import Input, Output

from rackwright.remote.script import Value
from rackwright.services.dns.command import as_json

CLIENT = "services/dns/scripts/client.sh"
_SHARED = ("__init__", "__main__", "api", "challenge", "dynamic", "edits", "resources", "values", "web")


def client_values(kinds: Sequence[str], job: Mapping[str, Input[Any]]) -> dict[str, Value]:
    """What `install_dns_client`, in the script `CLIENT`, reads."""
    files = [f"{module}.py" for module in (*_SHARED, *sorted(set(kinds)))]
    package = resources.files("rackwright_dns")
    return {
        "DNS_KINDS": sorted(set(kinds)),
        "DNS_FILES": files,
        "DNS_SOURCES": [package.joinpath(file).read_text(encoding="utf-8") for file in files],
        "DNS_JOB": Output.secret(as_json(job)),
    }
